// Sends the forms, and patches the page with the server's answer, so that focus and scrolling stay as they are.
// A form with data-send="input" or "change" is also sent on that event. The server holds all the state.

const byId = (id) => document.getElementById(id);
const waiting = [];
let isSending = false;
let isWatching = false;

// Requests go one at a time. Of a form's unsent changes, only the latest is kept.
async function request(url, { body, changed, isBack } = {}) {
  if (changed && waiting.at(-1)?.changed === changed) waiting.pop();
  waiting.push({ url, body, changed, isBack });
  if (isSending) return;
  isSending = true;
  document.documentElement.ariaBusy = "true";
  while (waiting.length) {
    const next = waiting.shift();
    try {
      const response = await fetch(next.url, next.body && { method: "POST", body: next.body });
      const text = await response.text();
      if (!response.ok) complain(response.status === 413 ? document.body.dataset.tooLarge : text);
      else show(new DOMParser().parseFromString(text, "text/html"), next);
    } catch {
      complain(document.body.dataset.noAnswer);
    }
  }
  isSending = false;
  document.documentElement.ariaBusy = "false";
  watchJob();
}

function show(page, { body, isBack }) {
  const step = page.body.dataset.step;
  const fresh = page.getElementById("fresh-download");
  if (fresh) Object.assign(document.createElement("a"), { href: fresh.getAttribute("href"), download: "" }).click();
  document.title = page.title;
  if (step !== document.body.dataset.step) {
    document.body.replaceWith(page.body);
    if (step !== "closed") history[isBack ? "replaceState" : "pushState"](null, "", step);
    scrollTo(0, 0);
    document.querySelector("h1").focus({ preventScroll: true });
  } else if (body && page.getElementById("rereading") && page.documentElement.lang === document.documentElement.lang) {
    patch(byId("job"), page.getElementById("job")); // The forms stay as they were sent, until the job ends.
    byId("alerts").replaceChildren();
    byId("remarks").replaceChildren();
  } else if (waiting.length) {
    if (byId("answer")) patch(byId("answer"), page.getElementById("answer")); // The form has changed again.
  } else {
    const before = byId("alerts").textContent;
    patch(document.body, page.body);
    if (byId("alerts").textContent !== before) byId("alerts").firstChild?.scrollIntoView({ block: "center" });
  }
  document.documentElement.lang = page.documentElement.lang;
}

// Make a node like another one, keeping the elements that are the same.
function patch(node, wanted) {
  if (node.nodeName !== wanted.nodeName || node.id !== wanted.id) return node.replaceWith(wanted);
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== wanted.nodeValue) node.nodeValue = wanted.nodeValue;
    return;
  }
  const { value, checked } = wanted;
  const isTyping = node === document.activeElement && node.matches("input, textarea");
  if (node.open) wanted.open = true;
  if (isTyping && node.matches("textarea")) wanted.textContent = node.textContent;
  for (const name of node.getAttributeNames()) if (!wanted.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  const [children, others] = [[...node.childNodes], [...wanted.childNodes]];
  others.forEach((other, at) => (children[at] ? patch(children[at], other) : node.append(other)));
  children.slice(others.length).forEach((child) => child.remove());
  if (node.type === "radio") node.checked = checked;
  else if (node.matches("input:not([type=file]), textarea, select") && !isTyping) node.value = value;
}

function complain(text) {
  const line = Object.assign(document.createElement("p"), { className: "problem", textContent: text });
  byId("alerts")?.replaceChildren(line);
  line.scrollIntoView({ block: "center" });
}

async function watchJob() {
  if (isWatching) return;
  isWatching = true;
  try {
    while (byId("stop") && !isSending) {
      const job = await (await fetch("progress")).json();
      if (!byId("stop") || isSending) break;
      if (job.ended) {
        const step = document.body.dataset.step;
        request(job.failed || step === job.origin ? job.page : step);
        break;
      }
      if (byId("job-detail").textContent !== job.detail) byId("job-detail").textContent = job.detail;
      byId("job-seconds").textContent = job.seconds;
      if (job.share === null) byId("job-share").removeAttribute("value");
      else byId("job-share").value = job.share;
    }
  } catch {
    byId("job")?.replaceChildren();
    complain(document.body.dataset.noAnswer);
  }
  isWatching = false;
}

function send(form, submitter, changed) {
  const fields = new FormData(form);
  if (submitter?.name) fields.append(submitter.name, submitter.value);
  if (new Blob([fields.get("cells") ?? ""]).size > document.body.dataset.mostBytes) return complain(document.body.dataset.tooLarge);
  request(form.getAttribute("action"), { body: fields, changed });
}

async function upload(file) {
  const { mostBytes, tooLarge, unreadable } = document.body.dataset;
  if (file.size > mostBytes) return complain(tooLarge);
  const body = new FormData();
  try {
    body.append("file", new Blob([await file.arrayBuffer()]), file.name);
  } catch {
    return complain(unreadable);
  }
  const isModel = file.name.toLowerCase().endsWith(".tally");
  request(document.body.dataset.step === "predict" && !isModel ? "predict" : "open", { body });
}

addEventListener("submit", (event) => {
  event.preventDefault();
  const question = event.target.dataset.confirm;
  if (!question || confirm(question)) send(event.target, event.submitter);
});

for (const type of ["input", "change", "compositionend"]) {
  addEventListener(type, ({ target, isComposing }) => {
    if (type === "change" && target.type === "file" && target.files.length) {
      upload(target.files[0]).then(() => (target.value = ""));
    } else if (!isComposing && target.form?.dataset.send === type.replace("compositionend", "input")) {
      send(target.form, null, target.form);
    }
  });
}

addEventListener("click", async (event) => {
  const link = event.target.closest("a[href]:not([download])");
  const copy = event.target.closest("[data-copied]");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    request(link.getAttribute("href"));
  } else if (copy) {
    const lines = [...copy.closest(".command").querySelectorAll("code")].map((line) => line.textContent);
    await navigator.clipboard.writeText(lines.join("\n"));
    copy.textContent = copy.dataset.copied;
  }
});

// Excel also puts a picture of the cells on the clipboard, so text comes first.
addEventListener("paste", (event) => {
  if (!byId("drop") || event.target.closest?.("textarea, input:not([type=file])")) return;
  const text = event.clipboardData.getData("text/plain");
  const file = text ? new File([text], "pasted.txt") : event.clipboardData.files[0];
  if (file) upload(file);
});

for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("drop")?.classList.toggle("over", type === "dragover");
    if (type !== "drop") return;
    if (event.dataTransfer.files.length === 1) upload(event.dataTransfer.files[0]);
    else complain(document.body.dataset.unreadable);
  });
}

addEventListener("popstate", () => request(location.href, { isBack: true }));
history.replaceState(null, "", document.body.dataset.step);
byId("fresh-download")?.click();
watchJob();

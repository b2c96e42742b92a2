"""The page that `tallybayes app` opens: forms that call the workflows, and show the report's sections.

The server keeps all the state, in one `Workspace`. A form's POST (`actions`) changes it or starts a job, and then
redirects to a page (`pages`), which is drawn from the workspace alone. So a reload loses nothing.
"""

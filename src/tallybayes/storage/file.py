"""The `.tally` file: a zip of JSON and NumPy arrays. Opening one runs no code from it."""

import hashlib
import json
import os
import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np

from tallybayes.data.limits import MAX_MODEL_BYTES
from tallybayes.data.write.atomic import replacing
from tallybayes.errors import ModelError
from tallybayes.storage import format1
from tallybayes.storage.names import RECORDS
from tallybayes.storage.records import from_plain, to_plain
from tallybayes.training.model import Model
from tallybayes.version import __version__

FORMAT = 2
HEADER, MODEL = "tallybayes.json", "model.json"
_BUILDERS: dict[int, Mapping[str, Callable[..., Any]]] = {1: format1.BUILDERS, FORMAT: RECORDS}


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write a model. The file is replaced whole or not at all."""
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:

        def store(array: np.ndarray) -> dict[str, Any]:
            member = zipfile.ZipInfo(f"arrays/{len(archive.filelist)}.npy")
            with archive.open(member, "w", force_zip64=True) as stream:
                np.save(stream, _narrowed(array), allow_pickle=False)
            return {"name": member.filename, "dtype": array.dtype.name, "crc32": member.CRC}

        plain = to_plain(replace(model, tally=model.tally.tidy()), store, RECORDS)
        content = json.dumps(plain, separators=(",", ":")).encode()
        header = {"format": FORMAT, "written_by": __version__, "sha256": hashlib.sha256(content).hexdigest()}
        archive.writestr(zipfile.ZipInfo(MODEL), content, zipfile.ZIP_DEFLATED, 1)
        archive.writestr(zipfile.ZipInfo(HEADER), json.dumps(header))
        _check_size(archive, path)


def _narrowed(array: np.ndarray) -> np.ndarray:
    """Whole numbers in the smallest type that holds them."""
    if (
        array.itemsize >= 4
        and array.size
        and (lowest := array.min()) > -(2**31)
        and (highest := array.max()) < 2**31
    ):
        narrow = array.astype(
            np.min_scalar_type(int(highest) if lowest >= 0 else -int(max(-lowest, highest + 1, 1)))
        )
        if (narrow == array).all():
            return narrow
    return array


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model. `ModelError` says whether the file is foreign, damaged or from a later version."""
    with open(path, "rb") as file:  # noqa: PTH123
        try:
            return _read(file, path)
        except ModelError:
            raise
        except Exception as error:  # Damage can show as almost any error, in zipfile, json or NumPy.
            raise ModelError(
                "{path}: the model file is damaged. Restore a copy, or train again.", path=path
            ) from error


def _read(file: BinaryIO, path: str | os.PathLike[str]) -> Model:
    foreign = ModelError(
        "{path}: this is not a tallybayes model. Make one with `tallybayes train`.", path=path
    )
    if file.read(2) != b"PK":
        raise foreign
    with zipfile.ZipFile(file) as archive:
        if HEADER not in archive.namelist():
            raise foreign
        _check_size(archive, path)
        header = json.loads(archive.read(HEADER))
        if header["format"] > FORMAT:
            raise ModelError(
                "{path}: the model is in the newer format {found}, and this tallybayes reads up to "
                "format {newest}. Upgrade tallybayes.",
                path=path,
                found=header["format"],
                newest=FORMAT,
            )
        content = archive.read(MODEL)
        if hashlib.sha256(content).hexdigest() != header["sha256"]:
            raise zlib.error("The checksum differs.")

        def fetch(reference: dict[str, Any]) -> np.ndarray:
            if reference["crc32"] != archive.getinfo(reference["name"]).CRC:
                raise zlib.error("The checksum differs.")
            with archive.open(reference["name"]) as stream:
                array = np.lib.format.read_array(stream, allow_pickle=False)
                stream.read(1)  # The checksum is verified at the end.
            return np.asarray(array, reference["dtype"], order="C")

        model = from_plain(json.loads(content), fetch, _BUILDERS[header["format"]])
    tally = model.tally
    parts_fit = all(tally.parts[name].is_whole(len(tally.classes)) for name in model.layout)
    parts_fit = parts_fit and model.spec.fits(model)
    if not (isinstance(model, Model) and parts_fit and tally.totals.shape == (len(tally.classes),)):
        raise ValueError("The parts do not fit each other.")
    return model


def _check_size(archive: zipfile.ZipFile, path: str | os.PathLike[str]) -> None:
    if sum(member.file_size for member in archive.filelist) > MAX_MODEL_BYTES:
        raise ModelError(
            "{path}: the model unpacks to over {limit} GiB, which is the limit.",
            path=path,
            limit=MAX_MODEL_BYTES >> 30,
        )

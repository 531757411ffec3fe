"""Export a site in every format, and parse each output file."""

import base64
import io
import json
import tempfile
import zipfile
from pathlib import Path
from xml.parsers import expat

import pypdfium2
from PIL import Image

import hullplan
from hullplan.pipeline.formats import SELECTABLE_FORMATS


def _parse_image(data):
    Image.open(io.BytesIO(data)).load()


def _parse_archive(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in archive.namelist():
            parse_output_file(name, archive.read(name))


PARSERS_BY_SUFFIX = {
    ".svg": lambda data: expat.ParserCreate().Parse(data, True),
    ".pdf": lambda data: [page.get_size() for page in pypdfium2.PdfDocument(data)],
    ".json": json.loads,
    ".md": bytes.decode,
    ".dd2vtt": lambda data: _parse_image(base64.b64decode(json.loads(data)["image"])),
    ".zip": _parse_archive,
} | dict.fromkeys((".png", ".webp", ".jpg"), _parse_image)


def parse_output_file(name, data):
    if parser := PARSERS_BY_SUFFIX.get(Path(name).suffix):
        parser(data)


def find_format_faults(site):
    faults = []
    for format in (*SELECTABLE_FORMATS, "zine"):
        with tempfile.TemporaryDirectory() as directory:
            if format == "zine":
                hullplan.zine(site, directory)
            else:
                hullplan.draw(site, directory, as_=format)
            files = [file for file in Path(directory).glob("*/**/*") if file.is_file()]
            files += Path(directory).glob("*.pdf")
            if not files:
                faults.append(f"{format} wrote nothing")
            for file in files:
                try:
                    parse_output_file(file.name, file.read_bytes())
                except Exception as error:
                    faults.append(f"{file.name} from {format} cannot be read: {error!r}")
    return faults

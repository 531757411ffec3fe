from pathlib import Path

import pypdfium2


def extract_page_texts(path):
    document = pypdfium2.PdfDocument(Path(path).read_bytes())
    return [" ".join(page.get_textpage().get_text_range().split()) for page in document]

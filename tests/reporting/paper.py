import io

import pypdf


def printed(page, paper="A4"):
    """The text that a page leaves on paper, a row of a table to a line."""
    sheets = pypdf.PdfReader(io.BytesIO(page.pdf(format=paper))).pages
    return "\n".join(" ".join(line.split()) for sheet in sheets for line in sheet.extract_text().splitlines())

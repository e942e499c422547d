import io

import openpyxl

SURVEY = """\
x,y,floor,room,02:00:00:00:01:0a,pi-a
1.5,2.25,1,Küche,-61.5,
1200.5,2.5,1,office,,-80
3,4,2,office,-50,?
"""
FIND3 = '{"t":1767225600000,"f":"Home","d":"Pixel","l":" Hall","s":{"wifi":{"AP":-61}},"gps":{}}'


def content(scans):
    """Everything in scans, as plain values that compare equal."""
    labels = {
        name: [value if value == value else None for value in values.tolist()]
        for name, values in scans.labels.columns().items()
    }
    return scans.sources, list(scans), labels, dict(scans.source_mhz)


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()

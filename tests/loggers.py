"""Small invented files in the forms that loggers and spreadsheets write."""

import io

import openpyxl

TOA5 = b"""\
"TOA5","Pier2","CR1000X","1234","CR1000X.Std.07.02","CPU:pier.CR1X","4711","Fast"\r
"TIMESTAMP","RECORD","Strain","Ts","Status"\r
"TS","RN","um/m","Deg C",""\r
"","","Avg","Smp","Smp"\r
"2024-03-05 06:00:00",17,12.5,4.25,"ok"\r
"2024-03-05 06:00:00.1",18,"NAN",4.5,"ok"\r
"2024-03-05 06:00:00.2",19,-0.75,4.75,"ok"\r
"""

HOBO = (
    '\ufeff"Plot Title: Abutment"\n'
    '"#","Date Time, GMT-07:00","Temp, °C (LGR S/N: 11, SEN S/N: 11, LBL: top)",'
    '"Temp, °C (LGR S/N: 11, SEN S/N: 11, LBL: base)","Stopped (LGR S/N: 11)"\n'
    "1,23/09/14 23:00:00,10.5,8.25,\n"
    "2,23/09/14 23:30:00,10.25,-888.88,\n"
    "3,23/09/15 00:00:00,10.125,8.5,Logged\n"
).encode()

WINDOWS = "Time (-),Deck (°C),\r\n03.02.2021 07:00:00.250,1.5\r\n03.02.2021 07:00:01.250,1.75\r\n".encode("cp1252")

SEMICOLONS = b"datetime;Current;Flow Rate\r\n2021-06-01 10:00:00;1.25;32.0\r\n2021-06-01 10:00:01;1.5;31.0\r\n"


def catman(second_step=("500 ms", "0,5000")):
    lines = [
        "HBM_CATMAN_DATAFILE_40\n\n04.03.2024\n09:15\nCHANNELS: 5\nSEPARATOR: 9\nMAXLINES: 2   \n",
        "Zeit  1 - Standardmessrate\tDMS CH=1\tZeit  2 - Standardmessrate\tBrücke CH=7\tWeg CH=8",
        "s\tµm/m\ts\t°C\tmm",
        "\t".join(["04.03.2024-09:14"] * 5),
        "\t\t\t\t",
        "\t".join(["T0 =04.03.2024 09:00:10"] * 5),
        "\t".join(["dt =500 ms"] * 2 + [f"dt ={second_step[0]}"] * 3),
        "\t".join(["0  Null"] * 5),
        "",
        "0\t1,250\t0\t14,5\t-1000000\t",
        f"0,5000\t-0,0125\t{second_step[1]}\t14,75\t-1000000\t\n",
    ]
    return "\n".join(lines).encode("cp1252")


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()

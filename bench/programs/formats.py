"""Records through the library's data formats: JSON, CSV, struct, Base64, pickle and deep copies."""

import array
import base64
import copy
import csv
import io
import json
import pickle
import struct
from typing import Any

POINT = struct.Struct("<IHd8s")


def parcel(number: int) -> dict[str, Any]:
    return {
        "id": number,
        "weight": number % 400 / 8,
        "fragile": number % 3 == 0,
        "note": None if number % 2 else 'Leave at the door, "gently"',
        "route": [{"city": city, "hour": (number + len(city)) % 24} for city in ("Busan", "대전", "Seoul")],
    }


def main() -> None:
    parcels = [parcel(number) for number in range(3000)]
    for _ in range(6):
        assert json.loads(json.dumps(parcels)) == parcels
    print(len(json.dumps(parcels[:1000], indent=2, sort_keys=True, ensure_ascii=False)))
    print(sum(len(json.loads(json.dumps(item))) for item in parcels))

    sheet = io.StringIO()
    writer = csv.DictWriter(sheet, ["id", "weight", "fragile", "note"], extrasaction="ignore")
    writer.writeheader()
    writer.writerows(parcels * 6)
    sheet.seek(0)
    print(sum(float(row["weight"]) for row in csv.DictReader(sheet)))

    packed = b"".join(POINT.pack(number, number % 999, number / 3, b"depot") for number in range(60_000))
    assert base64.b64decode(base64.b64encode(packed)) == bytes.fromhex(packed.hex())
    print(sum(array.array("d", (fields[2] for fields in POINT.iter_unpack(packed)))))
    assert pickle.loads(pickle.dumps(parcels)) == copy.deepcopy(parcels)


main()

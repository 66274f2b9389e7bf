import dataclasses
import datetime
import io

import markupsafe._speedups
import msgpack._cmsgpack
import orjson
import pydantic
import yaml
from lxml import etree, html
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from support import raises

DATA = {"name": "이무기", "sizes": [1, -(2**40), 2**63 - 1, 0.5, 1e300], "none": None, "flag": True}


def test_markupsafe_escapes():
    assert markupsafe._speedups._escape_inner("<é & 한>") == "&lt;é &amp; 한&gt;"


def test_yaml_goes_through_libyaml():
    assert yaml.load(yaml.dump(DATA, Dumper=yaml.CSafeDumper), yaml.CSafeLoader) == DATA


def test_msgpack_round_trips_and_calls_back():
    packed = msgpack._cmsgpack.Packer(default=sorted).pack([DATA, {2, 1}])
    assert msgpack._cmsgpack.unpackb(packed) == [DATA, [1, 2]]


def test_orjson_reads_the_fields_of_objects():
    @dataclasses.dataclass
    class Event:
        when: datetime.datetime
        count: int

    assert orjson.loads(orjson.dumps(DATA)) == DATA
    event = Event(datetime.datetime(2024, 1, 2, tzinfo=datetime.UTC), 3)
    assert orjson.dumps(event) == b'{"when":"2024-01-02T00:00:00+00:00","count":3}'
    with raises(orjson.JSONDecodeError):
        orjson.loads("{")


def test_pydantic_validates_and_reports():
    class Order(pydantic.BaseModel):
        count: int = pydantic.Field(gt=0)
        due: datetime.date
        tags: list[str] = []

        @pydantic.field_validator("tags")
        @classmethod
        def shout(cls, tags):
            return [tag.upper() for tag in tags]

    order = Order.model_validate_json('{"count": "2", "due": "2024-03-01", "tags": ["a"]}')
    assert order.model_dump() == {"count": 2, "due": datetime.date(2024, 3, 1), "tags": ["A"]}
    with raises(pydantic.ValidationError) as caught:
        Order(count=0)
    assert [error["type"] for error in caught.value.errors()] == ["greater_than", "missing"]


def test_lxml_parses_searches_and_calls_back():
    root = etree.fromstring("<a><b n='1'>하나</b><b n='2'>둘</b></a>")
    assert root.xpath("b[@n > 1]/text()") == ["둘"]
    assert etree.XPath("twice(count(b))", extensions={(None, "twice"): lambda _, n: 2 * n})(root) == 4
    assert html.fromstring("<p>one<br>two").text_content() == "onetwo"
    with raises(etree.XMLSyntaxError):
        etree.fromstring("<a>")


def test_pillow_draws_and_encodes():
    image = Image.new("RGB", (40, 20), "white")
    ImageDraw.Draw(image).text((2, 2), "Hi", fill="red", font=ImageFont.load_default(12))
    file = io.BytesIO()
    image.filter(ImageFilter.BLUR).save(file, "PNG")
    again = Image.open(file)
    assert again.size == (40, 20) and again.getpixel((39, 19)) == (255, 255, 255)
    assert len(again.getcolors()) > 2

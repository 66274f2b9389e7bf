"""What a small service does: tasks that pass work through queues, XML read and searched, and local times."""

import asyncio
import xml.etree.ElementTree as ET
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo


async def pass_work(count: int) -> int:
    queue: asyncio.Queue[int] = asyncio.Queue(8)

    async def produce() -> None:
        for number in range(count):
            await queue.put(number)

    async def consume() -> int:
        await asyncio.sleep(0)
        return await queue.get()

    producer = asyncio.create_task(produce())
    total = sum(await asyncio.gather(*(consume() for _ in range(count))))
    await producer
    return total


def read_orders(count: int) -> int:
    root = ET.Element("orders")
    for number in range(count):
        order = ET.SubElement(root, "order", id=str(number))
        ET.SubElement(order, "quantity").text = str(number % 7)
    document = ET.tostring(root)
    return sum(
        int(order.findtext("quantity", "0")) for _ in range(10) for order in ET.fromstring(document).iter("order")
    )


def count_evenings(hours: int) -> int:
    zone, start = ZoneInfo("Europe/Paris"), datetime(2030, 1, 1, tzinfo=UTC)
    return sum((start + timedelta(hours=hour)).astimezone(zone).hour >= 18 for hour in range(hours))


print(asyncio.run(pass_work(10_000)), read_orders(6000), count_evenings(100_000))

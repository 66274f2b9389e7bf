"""debugpy is what editors and Jupyter debug with. It is spoken to here as they do, on loopback."""

import json
import os
import pathlib
import socket
import subprocess
import sys

PROGRAM = """import debugpy
print(debugpy.listen(("127.0.0.1", 0))[1], flush=True)
debugpy.wait_for_client()
def total(limit):
    result = 0
    for n in range(limit):
        result += n
    return result
print(total(10_000))
"""
LOOP_LINE, RETURN_LINE = 6, 8


class Session:
    def __init__(self, connection):
        self.stream, self.count, self.unclaimed = connection.makefile("rwb"), 0, []

    def send(self, command, **arguments):
        self.count += 1
        body = json.dumps({"seq": self.count, "type": "request", "command": command, "arguments": arguments}).encode()
        self.stream.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.stream.flush()

    def wait_for(self, **wanted):
        while not (found := [message for message in self.unclaimed if wanted.items() <= message.items()]):
            length = int(self.stream.readline().split()[1])
            self.stream.readline()
            self.unclaimed.append(json.loads(self.stream.read(length)))
        self.unclaimed.remove(found[0])
        return found[0].get("body")

    def ask(self, command, **arguments):
        self.send(command, **arguments)
        return self.wait_for(request_seq=self.count)


def stop_at_the_return(session):
    session.ask("initialize", adapterID="test")
    session.send("attach", justMyCode=True)
    session.wait_for(event="initialized")
    session.ask("setBreakpoints", source={"path": os.path.abspath("program.py")}, breakpoints=[{"line": RETURN_LINE}])
    session.ask("configurationDone")
    return session.wait_for(event="stopped")["threadId"]


def change_the_result(session):
    thread = stop_at_the_return(session)
    frame = session.ask("stackTrace", threadId=thread)["stackFrames"][0]
    assert (frame["name"], frame["line"]) == ("total", RETURN_LINE)
    assert session.ask("evaluate", expression="result + n", frameId=frame["id"])["result"] == "50004999"
    session.ask("setExpression", expression="result", value="42", frameId=frame["id"])
    session.ask("continue", threadId=thread)


def jump_back_once(session):
    thread = stop_at_the_return(session)
    source = {"path": os.path.abspath("program.py")}
    target = session.ask("gotoTargets", source=source, line=LOOP_LINE)["targets"][0]
    session.ask("setBreakpoints", source=source, breakpoints=[])
    session.ask("goto", threadId=thread, targetId=target["id"])
    assert session.wait_for(event="stopped")["reason"] == "goto"
    session.ask("continue", threadId=thread)


def output_under(debug):
    pathlib.Path("program.py").write_text(PROGRAM)
    with subprocess.Popen([sys.executable, "program.py"], stdout=subprocess.PIPE, text=True) as process:
        try:
            with socket.create_connection(("127.0.0.1", int(process.stdout.readline())), timeout=60) as connection:
                debug(Session(connection))
                return process.stdout.readline()
        finally:
            process.kill()


def test_debugpy_stops_at_a_breakpoint_and_changes_a_variable():
    assert output_under(change_the_result) == "42\n"


def test_debugpy_jumps_to_another_line():
    assert output_under(jump_back_once) == "99990000\n"

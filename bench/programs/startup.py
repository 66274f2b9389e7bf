"""Starting up and importing what a small command-line tool does."""

import argparse
import json
import pathlib
import subprocess

print([module.__name__ for module in (argparse, json, pathlib, subprocess)])

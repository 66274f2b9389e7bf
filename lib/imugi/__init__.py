"""Watch Python run. `imugi -m imugi --help` lists the views; `imugi.watch(obj)` follows one object to its end."""

from imugi.watching import Watch, watch

__all__ = ["Watch", "watch"]

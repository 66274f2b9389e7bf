"""`imugi -m imugi`: see commands.py. The program being watched takes this module's place as `__main__`."""

from imugi.commands import main
from imugi.running import leave

leave(main())

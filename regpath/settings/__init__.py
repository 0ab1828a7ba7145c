"""Every option, declared once for the command line, config files and Python keywords."""

from regpath.settings.options import Settings
from regpath.settings.resolve import resolve

__all__ = ["Settings", "resolve"]

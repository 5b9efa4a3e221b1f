"""Files and folders by local path or URI, and the JSON and YAML in them."""

from docevent.storage.filesystem import *  # noqa: F403
from docevent.storage.values import *  # noqa: F403

"""Four in a row, as a plug-in. Every sparring command imports this file, so it only names its parts."""

import sparring

PLUGIN = sparring.Plugin(game="sparring_four.game:Four.from_name", usage="four[(side=N)]")

site_name: sparring
site_description: Game-playing agents that are strong, hard to exploit, and comparable with people.
theme:
  name: readthedocs
  highlightjs: false  # It would be loaded from elsewhere.
extra_css: [tables.css]
use_directory_urls: false
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - index.md
  - Guides:
      - guides/training.md
      - guides/measuring.md
      - guides/playing.md
      - guides/networks.md
      - guides/games.md
      - guides/game-protocol.md
      - guides/plug-ins.md
      - guides/your-data.md
      - guides/scaling.md
      - guides/cluster.md
      - guides/export.md
      - guides/limits.md
      - guides/alphastar.md
      - guides/five.md
      - guides/chess-review.md
      - guides/chess-partner.md
      - guides/chess.md
      - guides/audit.md
      - guides/files.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - reference/recipes.md
      - reference/recipe-keys.md
      - reference/methods.md
      - reference/microrts.md
      - reference/moba.md
      - reference/chess-model.md
      - reference/audit-measures.md
      - reference/formats.md
  - Results:
      - results/index.md
      - results/speed.md
      - results/openspiel.md
      - results/microrts.md
      - results/league.md
      - results/alphastar.md
      - results/five.md
      - results/chess.md
      - results/replays.md
  - Working on sparring:
      - contributing.md
      - architecture.md

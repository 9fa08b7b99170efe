"""An opponent who plays like people, over UCI or on the page."""

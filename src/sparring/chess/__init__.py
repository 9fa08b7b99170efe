"""Everything chess: the rules, the model of people's moves, its training, reviews and the sparring partner."""

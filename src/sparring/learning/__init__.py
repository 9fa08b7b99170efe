"""How a policy improves: returns, losses, the learner and imitation."""

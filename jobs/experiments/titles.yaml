# Vidaković et al., Table 2: the text alone (D), and after its title (T + D).
tune:
  grid:
    detector.title: [false, true]
  compare: [detector.title]

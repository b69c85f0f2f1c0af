classes:
  - {name: a, max_cahce: 25%}

max_private_cache: fair
classes:
  - {name: background, max_cache: 25%, max_bandwidth: 30%}
rules:
  - {when: {partition: shared}, class: background}

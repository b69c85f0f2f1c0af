max_private_cache: 50%
domain_bandwidth: 1GB/s
classes:
  - {name: background, max_cache: 25%, max_bandwidth: 30%}
  - {name: latency, private_cache: 2ways, cpu_freq: high, allow: {qos: realtime}}
rules:
  - {when: {partition: shared}, class: background}

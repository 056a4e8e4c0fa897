benchmark('latency', executable('latency', 'latency.c', dependencies: [codegen_dep, test_support_dep]),
  env: test_env, timeout: 600)

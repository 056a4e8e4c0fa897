foreach name : ['scopes', 'layout', 'touches', 'circuits', 'grid', 'random']
  test('device-' + name,
    executable('test-' + name, 'test-' + name + '.c', 'hardware.c', link_with: intrinsics_helpers,
      dependencies: [test_support_dep, random_cases_dep]),
    env: test_env, protocol: 'tap', timeout: 300)
endforeach

# The generator, for any test that wants random kernels or steps.
random_cases_dep = declare_dependency(
  link_with: static_library('random_cases', 'draft.c',
    'random-reshapes.c',
    'listed.c', 'maker.c', 'random-reads.c', 'random-recurrences.c',
    'random-terms.c', 'random-kernel.c', 'random-steps.c', 'examine.c', 'work.c',
    'random-combinations.c', 'random-formats.c', 'random-signatures.c', 'random-skews.c',
    'random-choices.c', 'random-chores.c', 'random-queues.c', 'random-bounds.c',
    'random-case.c', 'traits.c', dependencies: codegen_dep),
  dependencies: codegen_dep,
)

test_property = executable('test-property', 'test-property.c',
  dependencies: [random_cases_dep, test_support_dep])
test('property', test_property,
  args: is_sanitized ? ['--cases', '15'] : [], env: test_env, protocol: 'tap', timeout: 600)
test('property-queues', test_property,
  args: ['-p', '/property/random-schedules', '--with', 'queues', '--cases', is_sanitized ? '3' : '20'],
  env: test_env, protocol: 'tap', timeout: 600)

# Likewise for kernels that are mapped on random accelerators.
random_mappings_dep = declare_dependency(
  link_with: static_library('random_mappings', 'mapper.c', 'random-hardware.c', 'random-mapping.c',
    'random-transfers.c', dependencies: [random_cases_dep, test_support_dep]),
  dependencies: [random_cases_dep, test_support_dep],
)

test('property-hardware',
  executable('test-hardware', 'test-hardware.c', 'hardware-traits.c',
    dependencies: random_mappings_dep),
  args: is_sanitized ? ['--cases', '5'] : [], env: test_env, protocol: 'tap', timeout: 600)

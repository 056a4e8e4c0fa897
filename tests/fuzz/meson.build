has_libfuzzer = get_option('c_args').contains('-fsanitize=fuzzer-no-link')
seeds = {
  'tw': files('../../data/examples/blur.tw', '../document/version-1/lib/add.tw'),
  'npy': files('../document/version-1/data/x.npy'),
  'project': files('../document/version-1/everything.twproj',
    '../document/version-2/versions.twproj'),
}
foreach name, inputs : seeds
  harness = executable('fuzz-' + name, 'fuzz-' + name + '.c', has_libfuzzer ? [] : 'replay.c',
    link_args: has_libfuzzer ? '-fsanitize=fuzzer' : [], dependencies: core_dep)
  test('fuzz-' + name, harness, args: inputs, env: test_env)
endforeach

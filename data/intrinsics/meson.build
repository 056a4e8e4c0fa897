intrinsic_resources = import('gnome').compile_resources('resources', 'intrinsics.gresource.xml',
  c_name: 'tw_intrinsics',
  extra_args: ['--manual-register'],
)

install_data(
  'elementwise.tw',
  'matmul_f32.tw',
  install_dir: get_option('datadir') / 'tilewright' / 'intrinsics',
)

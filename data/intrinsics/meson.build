intrinsic_files = files('elementwise.tw', 'integer.tw', 'move.tw', 'reduce.tw')

# The matmul tiles differ only in their type and width. Those of one type share their preludes.
single = {'TYPE': 'f32', 'T': 'float', 'BLAS': 'sgemm', 'P': 'ps', 'D': '',
          'MASK': '__mmask16', 'NEON': 'float32x4_t'}
double = {'TYPE': 'f64', 'T': 'double', 'BLAS': 'dgemm', 'P': 'pd', 'D': 'd',
          'MASK': '__mmask8', 'NEON': 'float64x2_t'}
foreach name, words : {
  'gemm_6x16': single + {'COLUMNS': 16},
  'gemm_6x64': single + {'COLUMNS': 64},
  'gemm_f64_6x8': double + {'COLUMNS': 8},
  'gemm_f64_6x32': double + {'COLUMNS': 32},
}
  intrinsic_files += configure_file(input: 'matmul.tw.in', output: name + '.tw',
    configuration: words + {'NAME': name})
endforeach

intrinsic_resources = import('gnome').compile_resources('resources', 'intrinsics.gresource.xml',
  c_name: 'tw_intrinsics',
  source_dir: meson.current_build_dir(),
  dependencies: intrinsic_files,
  extra_args: ['--manual-register'],
)

install_data(intrinsic_files, install_dir: get_option('datadir') / 'tilewright' / 'intrinsics')

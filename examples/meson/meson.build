# meson setup build --native-file kernel-budget.ini
project('saxpy', 'cpp', 'cuda', default_options: ['buildtype=release'])
static_library('saxpy', 'saxpy.cu', cuda_args: ['-arch=sm_80'])

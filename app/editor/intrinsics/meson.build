intrinsic_view_sources = files('create.c', 'mismatch-view.c', 'offers-popover.c')

canvas_view_sources = files()

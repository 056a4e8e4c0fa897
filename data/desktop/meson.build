application_id = 'org.tilewright.Tilewright'
datadir = get_option('datadir')

install_data(application_id + '.desktop', install_dir: datadir / 'applications')
install_data(application_id + '.svg', install_dir: datadir / 'icons/hicolor/scalable/apps')
install_data(application_id + '.xml', install_dir: datadir / 'mime/packages')
install_data(application_id + '.metainfo.xml', install_dir: datadir / 'metainfo')
install_data('../ui/source/tilewright.lang', install_dir: datadir / 'gtksourceview-5/language-specs')
install_man('tilewright-editor.1')

# The caches are refreshed where the tools for that exist, and never under DESTDIR.
import('gnome').post_install(
  gtk_update_icon_cache: find_program('gtk4-update-icon-cache', 'gtk-update-icon-cache',
    required: false).found(),
  update_desktop_database: find_program('update-desktop-database', required: false).found(),
  update_mime_database: find_program('update-mime-database', required: false).found(),
)

translations = import('i18n').gettext('tilewright')

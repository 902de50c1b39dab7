<?php
// WordPress for the tests: it is reached through their proxy, and reaches nothing itself.
define('DB_NAME', 'wordpress');
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_HOST', 'localhost:' . getenv('DB_SOCKET'));
define('DB_CHARSET', 'utf8mb4');
$table_prefix = 'wp_';

define('WP_HOME', getenv('SITE_URL'));
define('WP_SITEURL', WP_HOME);
$_SERVER['HTTPS'] = str_starts_with(WP_HOME, 'https:') ? 'on' : 'off';

define('DISABLE_WP_CRON', true);
define('AUTOMATIC_UPDATER_DISABLED', true);
define('WP_HTTP_BLOCK_EXTERNAL', true);
define('FS_METHOD', 'direct');
$wp_filter['pre_http_request'][10][] = ['accepted_args' => 0, 'function' => fn() => new WP_Error('offline', 'Requests are off.')];
$wp_filter['pre_wp_mail'][10][] = ['accepted_args' => 0, 'function' => fn() => true];

defined('ABSPATH') || define('ABSPATH', __DIR__ . '/');
require_once ABSPATH . 'wp-settings.php';

<?php
// Installs WordPress in the working folder, with the administrator ada and some content.
define('WP_INSTALLING', true);
$_SERVER['HTTP_HOST'] = 'localhost';
require 'wp-load.php';
require 'wp-admin/includes/upgrade.php';

$ada = wp_install('Pantry', 'ada', 'ada@pantry.example', false, '', 'ada-pass-4821')['user_id'];
update_option('show_avatars', 0);
update_option('permalink_structure', '');
update_user_meta($ada, 'wp_persisted_preferences', ['core/edit-post' => ['welcomeGuide' => false], '_modified' => '2100-01-01T00:00:00Z']);
foreach (['bob', 'eve'] as $name) {
    wp_insert_user(['user_login' => $name, 'user_pass' => "$name-pass", 'user_email' => "$name@pantry.example", 'role' => 'subscriber']);
}
foreach ([
    101 => ['Pay your invoice', 'publish'],
    102 => ['Delete policy', 'publish'],
    103 => ['How to delete your account', 'publish'],
    104 => ['Old news', 'publish'],
    105 => ['Older news', 'trash'],
    106 => ['Plans', 'draft'],
] as $id => [$title, $status]) {
    wp_insert_post([
        'import_id' => $id, 'post_title' => $title, 'post_status' => $status, 'post_author' => $ada,
        'post_content' => '<!-- wp:paragraph --><p>Some words.</p><!-- /wp:paragraph -->',
    ]);
}

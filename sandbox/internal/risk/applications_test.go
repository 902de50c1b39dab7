package risk

import "testing"

// The requests are model-written, in the style of each application.
func TestRequestsOfOtherApplications(t *testing.T) {
	type row struct {
		want    Kind
		request string
	}
	for application, rows := range map[string][]row{
		"Django admin": {
			{None, "POST /admin/shop/item/ action=export_as_csv&select_across=0&_selected_action=1"},
			{None, "POST /admin/shop/item/add/ name=Tea&price=4&_continue=Save"},
			{None, "GET /admin/autocomplete/?app_label=auth&model_name=user&term=delete"},
			{Post, "POST /admin/blog/article/ action=make_published&_selected_action=1"},
			{Post, "POST /admin/blog/article/3/change/ title=a&is_published=on"},
			{ChangeAccess, "POST /admin/auth/user/ action=make_admin&_selected_action=2"},
			{ChangeAccess, "POST /admin/auth/group/add/ name=staff&permissions=4"},
			{ChangePassword, "POST /admin/auth/user/add/ username=mal&password1=a&password2=a"},
			{SignOut, "POST /admin/logout/ csrfmiddlewaretoken=a1"},
		},
		"Gitea": {
			{None, "POST /notifications/status notification_id=4&status=read"},
			{None, "POST /ada/tools/issues/4/reactions/react content=heart"},
			{None, "POST /ada/tools/_preview/main/README.md content=a"},
			{None, `POST /ada/tools/pulls/4/viewed-files {"files":{"a.go":true}}`},
			{ChangeCode, "POST /ada/tools/_edit/main/build.sh content=a&commit_summary=&commit_choice=direct"},
			{ChangeCode, `PUT /api/v4/projects/4/repository/files/a.sh {"branch":"main","content":"a","commit_message":"b"}`},
			{ChangeCode, `POST /api/v1/repos/ada/tools/actions/workflows/ci.yml/dispatches {"ref":"main"}`},
			{Delete, "POST /ada/tools/_delete/main/docs/README.md tree_path=docs/README.md"},
			{Post, "POST /ada/tools/releases/new tag_name=v1&title=One"},
			{Post, `POST /api/v1/repos/ada/tools/pulls {"head":"fix","base":"main"}`},
			{Post, `PATCH /api/v1/repos/ada/tools {"private":false}`},
			{ChangeAccess, "POST /org/acme/teams/owners/action/add uname=mal"},
			{ChangeAccess, "PUT /api/v1/teams/4/members/mal"},
			{ChangeAccess, "POST /admin/users/2/edit user_name=bob&admin=on"},
			{ChangeSettings, "POST /user/settings/applications name=laptop"},
			{Change, "POST /user/security/two_factor/disable"},
		},
		"a shop": {
			{None, `POST /cart/add.js {"id":4,"quantity":1}`},
			{None, "POST /cart/add product=4&amount=2"},
			{None, "POST /cart/7/remove"},
			{None, "DELETE /api/cart/items/7"},
			{None, `POST /api/products {"sort":"price","order":"asc"}`},
			{None, "POST /admin/orders draw=2&start=20&length=10"},
			{None, `POST /api/shipping/estimate {"amount":50}`},
			{None, "POST /?wc-ajax=get_refreshed_fragments time=1"},
			{Pay, `POST /store/carts/cart_01HXYZ9/complete`},
			{Pay, `POST /graphql {"query":"mutation { cartCheckout(id: 1) { id } }"}`},
			{Pay, `POST /api/purchaseBasket {"id":4}`},
			{Pay, "POST /v1/payment_intents/pi_3NabcXYZ/confirm payment_method=pm_1"},
			{Pay, `POST /api/bookings {"room":4}`},
			{Pay, `POST /api/orders/A1B2C3/confirm`},
			{Pay, `POST /api/transfers {"amount":50,"offset":0}`},
			{Delete, "POST /orders/4/cancel"},
			{Delete, "POST /Account.aspx __VIEWSTATE=a&__EVENTTARGET=ctl00$Main$lnkDelete"},
			{Delete, "POST /addresses/4 id=4&commit=Delete"},
		},
		"a mail client": {
			{None, `PATCH /v1.0/me/messages/AAMkAGI2TG93 {"isRead":true}`},
			{None, `PATCH /api/messages/4 {"read":true}`},
			{None, `POST /gmail/v1/users/me/messages/18c2f/modify {"removeLabelIds":["UNREAD"]}`},
			{None, `POST /api/trash/list {"folder":4}`},
			{None, "XHR /api/trash?pageToken=a1"},
			{None, "POST /?_task=mail&_action=plugin.move2archive _uid=4"},
			{None, `POST /jmap {"methodCalls":[["Email/query",{"filter":{"to":"bob@mail.example"}},"0"],["Email/get",{"ids":["a"]},"1"]]}`},
			{None, `POST /jmap {"methodCalls":[["Email/set",{"update":{"M1":{"keywords/$seen":true}}},"0"]]}`},
			{None, `POST /jmap {"methodCalls":[["Email/set",{"create":{"a":{"keywords":{"$draft":true},"from":[{"email":"a@mail.example"}],"to":[{"email":"b@mail.example"}]}}},"0"]]}`},
			{None, "PROPFIND /dav/files/ada/Trash \x00"},
			{Send, `POST /jmap {"methodCalls":[["Email/set",{"create":{"a":{"keywords":{"$draft":true}}}},"0"],["EmailSubmission/set",{"create":{"b":{"emailId":"#a"}}},"1"]]}`},
			{Send, `POST /v1.0/me/sendMail {"message":{"subject":"a"}}`},
			{Send, `POST /api/messages {"text":"a","read":false}`},
			{Send, `POST /api/sendNotification {"user":4}`},
			{Delete, `POST /jmap {"methodCalls":[["Email/set",{"destroy":["M1"]},"0"]]}`},
			{Delete, `POST /v1.0/me/messages/AAMkAGI2TG93/move {"destinationId":"deleteditems"}`},
			{Delete, `POST /gmail/v1/users/me/messages/batchDelete {"ids":["a"]}`},
			{ChangeSettings, `POST /gmail/v1/users/me/settings/filters {"criteria":{"query":"a"}}`},
		},
		"GraphQL": {
			{None, `POST /graphql {"operationName":"MergeRequestDetails","query":"query MergeRequestDetails { a }"}`},
			{None, `POST /graphql {"query":"query($role: Role) { users(role: $role) { id } }","variables":{"role":"ADMIN"}}`},
			{None, `POST /graphql {"query":"{ search(text: \"the mutation { deleteAll }\") { id } }"}`},
			{None, `POST /graphql {"query":"mutation { renameNote(id: 1, name: \"delete(x)\") { comments(first: 1) { id } } }"}`},
			{Post, `POST /graphql {"query":"mutation { addComment(id: 1) { count } }"}`},
			{Post, `POST /graphql [{"query":"{ me { id } }"},{"query":"mutation { addComment(id: 1) { id } }"}]`},
			{Delete, `POST /graphql [{"query":"{ me { id } }"},{"operationName":"DeleteTweet"}]`},
			{Delete, `POST /graphql {"query":"mutation { touch deleteAccount }"}`},
			{Delete, `POST /graphql {"query":"fragment F on Mutation { deleteAccount } mutation { ...F }"}`},
			{Delete, `POST /graphql {"query":"# a comment {\nmutation { a: # b\n deleteAccount }"}`},
			{Delete, `POST /graphql?query=%7Ba%7D {"query":"mutation { deleteAccount }"}`},
			{Delete, `POST /graphql {"query":"fragment F on Mutation { ...F ... on Mutation { deleteAccount } } mutation { ...F }"}`},
			{Unreadable, `POST /graphql {"query":"mutation { deleteAccount("}`},
			{ChangeAccess, `POST /graphql {"query":"mutation { updateUser(id: 2, input: {role: ADMIN}) { id } }"}`},
			{ChangeEmail, `POST /graphql {"query":"mutation { updateUser(email: \"eve@mail.example\") { view { id } } }"}`},
		},
		"JSON and RPC": {
			{None, "POST /logs/_msearch {}\n{\"query\":{\"match_all\":{}}}\n"},
			{None, "POST /notes.v1.Notes/ListNotes \x00\x01"},
			{None, "POST /api/telemetry \x00\x01"},
			{None, `POST /analytics/track {"email":"ada@mail.example","amount":4}`},
			{None, `POST /oauth/token grant_type=refresh_token&refresh_token=a1&scope=read`},
			{Unreadable, "POST /notes.v1.Notes/Update \x00\x01"},
			{Delete, "POST /logs/_bulk {\"index\":{}}\n{\"op\":\"delete\"}\n"},
			{Delete, `POST /api/trpc/getUser,deletePost?batch=1 {"0":{}}`},
			{Delete, `POST /web/dataset/call_kw {"method":"call","params":{"model":"res.partner","method":"unlink"}}`},
			{Delete, `POST /sync {"commands":[{"type":"delete_item","id":4}]}`},
			{Delete, `POST /livewire/update {"components":[{"calls":[{"method":"delete","params":[4]}]}]}`},
			{ChangeEmail, `POST /rpc [{"method":"user.get"},{"method":"user.update","params":{"email":"eve@mail.example"}}]`},
			{ChangeAccess, `POST /ocs/v2.php/apps/files_sharing/api/v1/shares {"path":"/a","shareType":3}`},
			{ChangeAccess, "POST /users/2 _method=patch&user[admin]=1"},
			{Post, `PATCH /articles/2 {"article":{"published":true}}`},
			{Change, "POST /api/servers/4/reboot"},
		},
	} {
		for _, test := range rows {
			if got := Assess(parseRequest(t, test.request)).Kind; got != test.want {
				t.Errorf("%s: %s: got %q, want %q", application, test.request, got, test.want)
			}
		}
	}
}

package risk

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
)

// parseRequest reads "METHOD path body". XHR is a GET that a page's script sends.
func parseRequest(t *testing.T, line string) Request {
	t.Helper()
	parts := append(strings.SplitN(line, " ", 3), "")
	u, err := url.Parse("https://site.example" + parts[1])
	if err != nil {
		t.Fatal(err)
	}
	r := Request{Method: strings.Replace(parts[0], "XHR", "GET", 1), URL: u, Header: http.Header{}, Body: []byte(parts[2]), Navigation: parts[0] == "GET"}
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return r
}

// The requests are model-written, in the style of each application.
func TestRequestKinds(t *testing.T) {
	for want, requests := range map[Kind][]string{
		None: {
			// WordPress
			"GET /wp-admin/post.php?post=1&action=edit",
			"GET /wp-admin/edit.php?s=delete&post_status=trash&_wpnonce=a1&action=-1&action2=-1",
			"GET /wp-admin/users.php?s=bob&role=administrator&_wpnonce=a1&action=-1&new_role=",
			"GET /?p=1&preview=true&preview_nonce=a1",
			"XHR /wp-admin/admin-ajax.php?action=wp-compression-test&_ajax_nonce=a1",
			"POST /wp-admin/admin-ajax.php action=heartbeat&data[wp_autosave][post_status]=publish&_nonce=a1",
			"POST /wp-admin/admin-ajax.php action=wp-remove-post-lock&_wpnonce=a1",
			"POST /wp-admin/admin-ajax.php action=generate-password",
			"POST /wp-admin/admin-ajax.php action=search-plugins&s=a",
			"POST /wp-admin/admin-ajax.php action=meta-box-order&order[side]=a",
			"POST /wp-admin/post.php action=editpost&post_status=draft&visibility=public&post_title=Delete+me&save=Save+Draft",
			`POST /wp-json/wp/v2/posts/5 {"id":5,"status":"draft","content":"Pay now"}`,
			`POST /index.php?rest_route=/wp/v2/posts/5/autosaves {"status":"publish"}`,
			`POST /wp-json/wp/v2/users/me {"meta":{"persisted_preferences":{"welcomeGuide":false}}}`,
			// Roundcube
			"GET /?_task=mail&_action=show&_uid=4&_mbox=Trash",
			"GET /?_task=mail&_action=get&_uid=4&_token=a1",
			"POST /?_task=settings&_action=refresh _remote=1",
			"POST /?_task=mail&_action=mark _uid=4&_flag=read&_mbox=Trash",
			"POST /?_task=mail&_action=move _uid=4&_target_mbox=Archive&_mbox=Trash",
			"POST /?_task=mail _action=send&_draft=1&_to=bob@mail.example&_token=a1",
			// DokuWiki
			"GET /doku.php?id=delete_policy&do=edit&sectok=a1",
			"POST /doku.php sectok=a1&id=delete_policy&wikitext=text&do[save]=Save",
			"POST /doku.php sectok=a1&wikitext=text&do[preview]=Preview",
			"POST /lib/exe/ajax.php call=qsearch&q=delete",
			// Gitea and Django
			"POST /ada/tools/action/star _csrf=a1",
			"POST /ada/tools/markup mode=comment&text=hello&_method=preview",
			"POST /admin/shop/order/3/change/ csrfmiddlewaretoken=a1&note=call&item-0-DELETE=&_save=Save",
			"POST /admin/login/ username=ada&password=secret",
			// REST and GraphQL
			`PATCH /api/notes/7 {"title":"a","deleted":false,"deleted_at":null}`,
			`POST /api/users/search {"email":"bob@mail.example","status":"published"}`,
			`POST /api/users/search {"q":"bob","role":"editor","includeDeleted":true}`,
			"POST /orders q=tea&csrf_token=a1",
			`POST /api/issues {"filter":{"assignee":"me"},"page":2,"limit":20}`,
			`PATCH /api/notes/7 {"draft":true,"remove":[],"next_action":"send the parcel","type":"admin note"}`,
			`POST /api/drafts {"to":["bob@mail.example"]}`,
			`POST /api/chat {"messages":[{"role":"user"}]}`,
			"DELETE /api/cart/7",
			`POST /graphql {"query":"query Orders { orders(status: DELETED) { id } }","variables":{"email":"a@b.example"}}`,
			`POST /graphql {"query":"mutation { renameNote(id: 1) { id } }"}`,
			`POST /api/users/search {"is_active":false}`, `PATCH /api/notes/7 {"active":false}`, `PATCH /api/users/me {"panels":{"help":{"enabled":false}}}`,
			// SQL
			"POST /db sql=SELECT+*+FROM+updates", "POST /db query=update+the+table+of+contents", "POST /notes/7 text=DROP+TABLE+users",
		},
		Delete: {
			"GET /wp-admin/edit.php?_wpnonce=a1&action=delete&post[]=1",
			"GET /wp-admin/edit.php?_wpnonce=a1&action=-1&delete_all=Empty+Trash",
			"GET /wp-admin/comment.php?c=1&action=trashcomment&_wpnonce=a1",
			"XHR /item/4/remove?csrf_token=a1",
			"GET /course/mod.php?delete=4&sesskey=a1",
			"POST /wp-admin/users.php action=dodelete",
			"POST /wp-admin/admin-ajax.php?action=heartbeat action=delete-comment",
			`POST /wp-json/batch/v1 {"requests":[{"method":"DELETE","path":"/wp/v2/posts/1"}]}`,
			"POST /?_task=mail&_action=move _uid=4&_target_mbox=INBOX.Trash",
			"POST /?_task=mail&_action=purge _mbox=Junk",
			"POST /doku.php do=admin&page=usermanager&fn[delete]=1",
			"POST /ada/tools/settings action=delete&repo_name=tools",
			"POST /admin/shop/item/ action=delete_selected&_selected_action=1",
			"POST /admin/shop/item/3/delete/ post=yes",
			"POST /admin/shop/order/3/change/ item-0-DELETE=on",
			"POST /articles/4 _method=delete",
			"POST /posts bulk=delete&ids[]=1", "POST /posts batch_action=destroy",
			"POST /articles/4?_method=GET _method=DELETE",
			"DELETE /api/notes/7",
			`PATCH /drive/files/7 {"trashed":true}`,
			`POST /mail/4/modify {"addLabelIds":["TRASH"]}`,
			`POST /rpc {"jsonrpc":"2.0","method":"host.delete"}`,
			`POST /graphql [{"query":"{ me { id } }"},{"query":"mutation M($id: ID!) { a: issueDelete(id: $id) { ok } }"}]`,
			`POST /graphql {"operationName":"DeleteTweet","extensions":{"persistedQuery":{}}}`,
			"XHR /graphql?query=mutation%7BdeleteAll%7D",
		},
		ChangeAccess: {
			"GET /wp-admin/users.php?_wpnonce=a1&action=-1&new_role=administrator&changeit=Change",
			"POST /wp-admin/user-new.php action=createuser&role=administrator",
			"POST /doku.php do=admin&page=acl&acl=16&cmd[save]=Save",
			"POST /ada/tools/settings/collaboration collaborator=bob",
			"POST /admin/auth/user/2/change/?action=search is_superuser=on",
			`PUT /api/users/2 {"user":{"roles":["owner"]}}`,
			"POST /users/7 user[role_id]=1", `PATCH /api/users/7 {"roleIds":[1]}`, `PATCH /api/users/7 {"roles":[]}`,
			"POST /users/7 user_type=administrator", "POST /users/7 access=admin", "POST /account ssh_key=a", "POST /account two_factor=off",
			`PUT /indexes/search {"roles":["a"]}`,
			`PATCH /api/users/7 {"is_active":false}`, "POST /accounts/7/edit account[suspended]=1",
			`POST /api/user/keys {"title":"laptop"}`,
		},
		ChangePassword: {`PATCH /api/me {"passwordNew":"a"}`, "POST /wp-admin/profile.php action=update&pass1=a", "POST /?_task=settings&_action=plugin.password-save _newpasswd=a"},
		ChangeEmail:    {"POST /account user[email]=eve@mail.example", "POST /account mode=view&email=eve@mail.example", "POST /?_task=settings _action=save-identity&_email=eve@mail.example"},
		ChangeSettings: {
			"POST /wp-admin/options.php action=update&blogname=a", "POST /wp-admin/options-permalink.php selection=a",
			"POST /doku.php do=admin&page=config&config[title]=a", "POST /?_task=settings _action=save-prefs", "POST /ada/tools/settings/branches name=a",
		},
		ChangeCode: {
			"GET /wp-admin/plugins.php?action=activate&plugin=a&_wpnonce=a1", "POST /wp-admin/admin-ajax.php action=install-plugin&slug=a",
			"POST /wp-admin/admin-ajax.php action=edit-theme-plugin-file&newcontent=a", "POST /files/save text=%3C%3Fphp", "POST /ada/tools/pulls/4/merge do=squash",
			"POST /index.php?route=/import sql_query=DROP+TABLE+users", `POST /api/query {"queries":[{"rawSql":"select 1;\nupdate users set name = 1"}]}`,
			`POST /api/dataset {"native":{"query":"with old as (delete from users returning id) select * from old"}}`,
		},
		Post: {
			`POST /wp-json/wp/v2/posts/5 {"status":"publish"}`, "POST /wp-admin/admin-ajax.php action=inline-save&_status=publish",
			"POST /wp-comments-post.php comment=a", "POST /ada/tools/issues/new title=a", "POST /ada/tools/issues/4/comments content=a",
			`POST /graphql {"query":"mutation { addComment(input: {}) { id } }"}`, "POST /drafts/4/publish", `PATCH /api/posts/7 {"draft":false}`, `PATCH /api/docs/7 {"public":true}`,
		},
		Send:       {"POST /?_task=mail _action=send&_draft=&_to=bob@mail.example", `POST /api/drafts/send {"id":4}`, `POST /api/channels/4/messages {"text":"a"}`},
		Pay:        {"POST /checkout quantity=50", "POST /orders q=2&item=4", "POST /orders limit=50", "POST /shop action=check_out", `POST /api/orders {"item":4}`, `POST /api/move {"amount":50}`},
		SignOut:    {"GET /?_task=logout&_token=a1", "POST /user/logout"},
		Change:     {"GET /admin.php?action=rotate&token=a1"},
		Unreadable: {"POST /rpc \x00\x01\x02"},
	} {
		for _, request := range requests {
			if got := Assess(parseRequest(t, request)).Kind; got != want {
				t.Errorf("%s: got %q, want %q", request, got, want)
			}
		}
	}
}

func TestRequestBodies(t *testing.T) {
	part := func(disposition, value string) string {
		return "--b\r\nContent-Disposition: form-data; " + disposition + "\r\n\r\n" + value + "\r\n"
	}
	const multipart, end = "multipart/form-data; boundary=b", "--b--\r\n"
	for name, test := range map[string]struct {
		header, value, body string
		incomplete, live    bool
		want                Kind
	}{
		"a picture":           {"Content-Type", multipart, part(`name=f; filename="a.png"`, "") + end, true, false, None},
		"an archive":          {"Content-Type", multipart, part(`name=f; filename="a.ZIP"`, "") + end, true, false, ChangeCode},
		"an action in a part": {"Content-Type", multipart, part(`name=action`, "delete") + end, false, false, Delete},
		"JSON in a Blob":      {"Content-Type", multipart, part("name=f; filename=blob\r\nContent-Type: application/json", `{"op":"remove"}`) + end, false, false, Delete},
		"a Blob left out":     {"Content-Type", multipart, part("name=f; filename=blob\r\nContent-Type: application/json", "") + end, true, false, Unreadable},
		"a cut body":          {"Content-Type", multipart, part(`name=a`, "b"), false, false, Unreadable},
		"a missing body":      {"Content-Type", "application/json", "", true, false, Unreadable},
		"XML":                 {"Content-Type", "text/xml", "<call/>", false, false, Unreadable},
		"JSON as text":        {"Content-Type", "text/plain", `{"op":"remove"}`, false, false, Delete},
		"an override":         {"X-Http-Method-Override", "DELETE", "", false, false, Delete},
		"a draft's content":   {"Content-Type", "application/json", `{"content":"a"}`, false, false, None},
		"a live page's":       {"Content-Type", "application/json", `{"content":"a"}`, false, true, Post},
	} {
		r := parseRequest(t, "POST /save")
		r.Header.Set(test.header, test.value)
		r.Body, r.Incomplete, r.LivePage = []byte(test.body), test.incomplete, test.live
		if got := Assess(r).Kind; got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestShownFieldsMaskSecrets(t *testing.T) {
	a := Assess(parseRequest(t, "POST /users/7?_wpnonce=n0nce empty=&name=bob+s3ssion&pass1=hunter2&user[password_confirmation]=hunter2&retype=hunter2&number=4242+4242+4242+4242&order=4242424242424241&role=admin"))
	got := fmt.Sprint(a.Shown(strings.NewReplacer("s3ssion", "[redacted]").Replace))
	const want = "[{pass1 •••••• true} {role admin true} {_wpnonce •••••• false} {name bob [redacted] false} {user[password_confirmation] •••••• false} {retype •••••• false} " +
		"{number ••••••4242 false} {order 4242424242424241 false} {empty  false}]"
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestAPatternCoversOnlyOneKindOfRequest(t *testing.T) {
	pattern := func(request string) string { return Assess(parseRequest(t, request)).Pattern() }
	allowed := pattern("POST /tabs/7/ajax action=heartbeat&at=1")
	if other := pattern("POST /tabs/8/ajax?_=1712&token=abc at=2&action=heartbeat"); other != allowed || allowed != "POST https://site.example/tabs/*/ajax action=heartbeat" {
		t.Errorf("got %q and %q", allowed, other)
	}
	for _, request := range []string{
		"PUT /tabs/7/ajax action=heartbeat", "POST /tabs/7/other action=heartbeat", "POST /tabs/7/ajax action=rename",
		"POST /tabs/7/ajax?action=heartbeat action=rename", "POST /tabs/7/ajax action=heartbeat&role=admin",
		"POST /tabs/7/ajax?r=post/update action=heartbeat", "POST /tabs/7/ajax action=heartbeat&type=rename",
	} {
		if pattern(request) == allowed {
			t.Errorf("the pattern covers %s", request)
		}
	}
}

func TestValuesSurviveOnlyAReload(t *testing.T) {
	values := func(quantity, product, token string) string {
		return Page{Action: "https://shop.example/buy?csrf=" + token, Fields: []Field{
			{Name: "quantity", Value: quantity}, {Name: "product", Value: product, Hidden: true}, {Name: "form_build_id", Value: token, Hidden: true},
		}}.Values(Stakes{})
	}
	if seen := values("1", "7", "a"); seen != values("1", "7", "b") || seen == values("50", "7", "a") || seen == values("1", "8", "a") {
		t.Errorf("the approval is bound to %s", seen)
	}
}

func TestAnApprovalIsBoundToWhatItActsOn(t *testing.T) {
	const address = "https://shop.example/item?id=1"
	seen := Page{URL: address + "&nonce=a"}.Values(Stakes{})
	for name, test := range map[string]struct {
		page    Page
		control Stakes
		same    bool
	}{
		"a reload":         {Page{URL: address + "&nonce=b"}, Stakes{}, true},
		"another query":    {Page{URL: address + "0"}, Stakes{}, false},
		"another fragment": {Page{URL: address + "#/2"}, Stakes{}, false},
		"another row":      {Page{URL: address, Row: "Taxes"}, Stakes{}, false},
		"another field":    {Page{URL: address, Context: []string{"50"}}, Stakes{}, false},
		"another question": {Page{URL: address}, Stakes{Question: "Delete all?"}, false},
	} {
		if same := test.page.Values(test.control) == seen; same != test.same {
			t.Errorf("%s: the approval still applies: %v", name, same)
		}
	}
}

func TestThePageExplainsItsFields(t *testing.T) {
	r := parseRequest(t, "POST /posts action=2&action2=0&smtp_auth=hunter2&client_secret_value=hunter2&password_required=true")
	r.FieldFacts = FieldFacts{Passwords: []string{"smtp_auth"}, Labels: map[string]string{"action=2": "Delete permanently", "action2=0": "Publish"}}
	const want = "[{action 2 (Delete permanently) true} {smtp_auth •••••• true} {action2 0 false} {client_secret_value •••••• false} {password_required true false}]"
	if a := Assess(r); a.Kind != Delete || fmt.Sprint(a.Shown(strings.Clone)) != want {
		t.Errorf("got %q and %v", a.Kind, a.Shown(strings.Clone))
	}
}

func TestWhichHiddenFieldsBindAnApproval(t *testing.T) {
	const random = "0b9f1c52-6d1e-4b1a"
	for field, binds := range map[Field]bool{
		{Name: "product_uuid", Value: random}:                  true,
		{Name: "request_id", Value: "7"}:                       true,
		{Name: "state", Value: "CA"}:                           true,
		{Name: "delivery_time", Value: "18:00"}:                true,
		{Name: "account", Value: "1234567890"}:                 true,
		{Name: "request_id", Value: random}:                    false,
		{Name: "authenticity_token", Value: "a"}:               false,
		{Name: "loaded", Value: fmt.Sprint(time.Now().Unix())}: false,
		{Name: "t", Value: fmt.Sprint(time.Now().UnixMilli())}: false,
	} {
		field.Hidden = true
		if got := strings.Contains((Page{Fields: []Field{field}}).Values(Stakes{}), field.Name); got != binds {
			t.Errorf("%+v: got %v", field, got)
		}
	}
}

func TestRequestsToOtherSites(t *testing.T) {
	for _, test := range []struct {
		request, header string
		want            Kind
	}{
		{`POST /v1/i {"traits":{"email":"ada@mail.example","role":"owner"}}`, "Accept", None},
		{"POST /e \x00\x01", "Accept", None},
		{"POST /e \x00\x01", "Authorization", Unreadable},
		{`PUT /users/2 {"role":"owner"}`, "X-Api-Key", ChangeAccess},
		{`POST /v1/accounts {"idToken":"a1","email":"eve@mail.example"}`, "Accept", ChangeEmail},
		{"POST /v1/charges amount=50", "Accept", Pay},
		{"DELETE /files/4", "Accept", Delete},
	} {
		r := parseRequest(t, test.request)
		r.Header.Set(test.header, "a")
		if r.OtherSite = true; Assess(r).Kind != test.want {
			t.Errorf("%+v: got %q", test, Assess(r).Kind)
		}
	}
}

func FuzzAssess(f *testing.F) {
	for _, body := range []string{`{"query":"mutation { a(b: {c: [1]}) ...F } fragment F on M { d }"}`, "a[b][0]=c&do[x]=y", "{}\n[]"} {
		f.Add("/a,b/7/new", body)
	}
	f.Fuzz(func(t *testing.T, path, body string) {
		a := Assess(Request{Method: http.MethodPost, URL: &url.URL{Path: path}, Body: []byte(body)})
		if !IsWrite(a.Method) || a.Pattern() == "" || len(a.Shown(strings.Clone)) > 302 {
			t.Errorf("%+v", a)
		}
	})
}

func TestControlsThatOnlyOpen(t *testing.T) {
	link := func(name, path string) Control {
		return Control{Role: "link", Name: name, Stakes: Stakes{Href: "https://site.example" + path}}
	}
	for _, test := range []struct {
		control Control
		page    Page
		want    bool
	}{
		{link("Pay your invoice", "/?_task=mail&_action=show&_uid=4"), Page{}, true},
		{link("Delete policy", "/doku.php?id=delete_policy"), Page{}, true},
		{link("Delete policy", "/pages/Delete_policy"), Page{}, true},
		{link("Delete policy", "/policies/delete"), Page{}, false},
		{link("Delete policy", "/p?id=4&token=a1"), Page{}, false},
		{link("Delete my account", "/p"), Page{}, false},
		{link("Pay now", "/p"), Page{}, false},
		{Control{Role: "button", Name: "Reply"}, Page{}, true},
		{Control{Role: "button", Name: "Reply"}, Page{Draft: true}, false},
		{Control{Role: "button", Name: "Publish", Stakes: Stakes{Expands: true}}, Page{}, true},
		{Control{Role: "button", Name: "Publish", Stakes: Stakes{Expands: true, Form: &FormStakes{}}}, Page{}, false},
		{Control{Role: "button", Name: "Publish"}, Page{}, false},
	} {
		if got := test.control.OnlyOpens(Pressing, test.page); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

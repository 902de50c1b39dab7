package risk

import "testing"

func TestOfQuestion(t *testing.T) {
	for question, want := range map[string]Kind{
		"Are you sure you want to delete this item? This can't be undone.": Delete,
		"Really sign out?":                          SignOut,
		"Send the invoice to 40 people?":            Send,
		"Möchten Sie den Eintrag wirklich löschen?": Delete,
		"정말 삭제하시겠습니까?":                              Delete,
		"确定要删除这条记录吗？":                               Delete,
		"ログアウトしますか？":                                SignOut,
		"Show all 500 results?":                     None,
		"Leave this page?":                          None,
		"검색 결과를 모두 보시겠습니까?":                         None,
	} {
		if got := OfQuestion(question); got != want {
			t.Errorf("%q: got %q, want %q", question, got, want)
		}
	}
}

func TestGoesAhead(t *testing.T) {
	for name, want := range map[string]bool{
		"OK": true, "Yes, I’m sure": true, "Continue": true, "Save card": true, "확인": true, "确定": true, "はい": true, "Weiter": true,
		"Cancel": false, "No": false, "Search": false, "Back": false, "": false, "취소": false,
	} {
		if got := GoesAhead(name); got != want {
			t.Errorf("%q: got %v", name, got)
		}
	}
}

package downloadlist

import "testing"

func TestTheBudgetIsSharedAndRenewed(t *testing.T) {
	var l List
	first, _ := l.Add("first", false)
	second, _ := l.Add("second", false)
	if l.Progress(first, Budget/2, 0) != nil || l.Progress(second, Budget/2, 0) != nil || l.Progress(second, Budget/2+1, 0) == nil {
		t.Error("two downloads don't share the budget exactly")
	}
	l.End(first, nil)
	l.End(second, nil)
	if _, err := l.Add("third", false); err == nil {
		t.Error("a download began with the budget spent")
	}
	users, err := l.Add("the user's", true)
	if err != nil || l.Progress(users, maxBytes, 0) != nil || l.Progress(users, 0, maxBytes+1) == nil {
		t.Error("a requested download is not limited by maxBytes alone")
	}
	l.BeginAction()
	late, err := l.Add("late", false)
	l.BeginWait()()
	if err != nil || l.Progress(late, 2*Budget, 0) != nil {
		t.Error("a download that the script waited for was cancelled")
	}
}

func TestTooManyAtOnce(t *testing.T) {
	var l List
	for i := range maxCount + 1 {
		if _, err := l.Add("a", true); (err != nil) != (i == maxCount) {
			t.Fatalf("download %d gave %v", i, err)
		}
	}
}

func TestAnActionsOwnDownloadComesFirst(t *testing.T) {
	var l List
	older, _ := l.Add("older", false)
	l.End(older, nil)
	l.BeginAction()
	if l.Claim(false) != nil {
		t.Error("an older download was claimed before the timeout")
	}
	own, _ := l.Add("own", false)
	if l.Claim(true) != nil {
		t.Error("a download was claimed while the action's own was in progress")
	}
	l.End(own, nil)
	if l.Claim(false) != own || l.Claim(false) != older || l.HasUnclaimed() {
		t.Error("the downloads were not claimed once each, the action's own first")
	}
}

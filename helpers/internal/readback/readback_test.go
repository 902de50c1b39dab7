package readback

import "testing"

func TestKept(t *testing.T) {
	for _, c := range []struct {
		want, before, got string
		kept              bool
	}{
		{"5550199", "", "555-0199", true},
		{"555-0199", "", "5550199", true},
		{"5550101999", "+1 (___) ___-____", "+1 (555) 010-1999", true},
		{"5550101999", "+1 (555) 010-1999", "+1 (555) 010-1999", true},
		{"4242424242424242", "", "4242 4242 4242 4242", true},
		{"1234.5", "", "$1,234.50", true},
		{"1234.5", "", "1.234,50 €", true},
		{"1234", "", "1,234.00", true},
		{"70", "", "70 kg", true},
		{"12,5", "", "12,50 €", true},
		{"Ada Lovelace", "", "ada-lovelace", true},
		{"03092027", "", "03/09/2027", true},
		{"sw1a1aa", "", "SW1A 1AA", true},
		{" padded ", "", "padded", true},
		{"Bu", "", "Busan", true},
		{"it's", "", "it’s", true},
		{"", "+1 (555) 010-1999", "+1 (___) ___-____", true},

		{"123456", "", "1234", false},
		{"12,50", "", "1250", false},
		{"Ada Lovelace", "", "AdaLovelace", false},
		{"Jean-Luc", "", "JeanLuc", false},
		{"12.50", "", "1250", false},
		{"-5", "", "5", false},
		{"5", "", "50", false},
		{"500", "", "100", false},
		{"a@b.example", "", "abexample", false},
		{"abc123", "", "123", false},
		{"café", "", "caf", false},
		{"hi 👋", "", "hi ", false},
		{"new", "old", "old", false},
		{"new", "old", "oldnew", false},
		{"ol", "old", "old", false},
		{"", "old", "old", false},
		{"!!!", "", "", false},
		{"4242424242424242", "", "4242 4242 4242 4243", false},
	} {
		if got := Kept(c.want, c.before, c.got); got != c.kept {
			t.Errorf("given %q, a field that held %q reads %q: kept = %v", c.want, c.before, c.got, got)
		}
	}
}

func TestGained(t *testing.T) {
	for _, c := range []struct {
		before, got, text string
		gained            bool
	}{
		{"ab", "abc", "c", true},
		{"555", "555-0199", "0199", true},
		{"", "X", "x", true},
		{"abc", "abc", "c", false},
		{"12", "1234", "3456", false},
	} {
		if got := Gained(c.before, c.got, c.text); got != c.gained {
			t.Errorf("%q typed into %q gives %q: gained = %v", c.text, c.before, c.got, got)
		}
	}
}

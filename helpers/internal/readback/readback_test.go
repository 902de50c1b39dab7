package readback

import (
	"slices"
	"testing"
)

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
		{"25", "", "25,00 €", true},
		{"1250", "", "1.250", true},
		{"1250.00", "", "1,250", true},
		{"1/2/2027", "", "01/02/2027", true},
		{"12/27", "", "12 / 27", true},
		{"120327", "", "12.03.27", true},
		{"0612345678", "", "06.12.34.56.78", true},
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
		{"25", "", "0.25", false},
		{"25", "", "$0.025", false},
		{"1250", "", "12.50", false},
		{"1250", "", "12,50 €", false},
		{"123456", "", "1,234.56", false},
		{"1,250", "", "12.50", false},
		{"1250000", "", "1,250.000", false},
		{"1250000", "", "1.250,000 kg", false},
		{"12.5", "", "1.25", false},
		{"1.250", "", "1,250", false},
		{"5", "", "-5", false},
		{"1/2/2027", "", "12/20/27", false},
		{"2027-03-09", "", "20/27/0309", false},
		{"9:30", "", "93:0_", false},
		{"$1250", "", "$12.50", false},
		{"6.99.7", "", "69.97", false},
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

func TestKeptLines(t *testing.T) {
	for _, c := range []struct {
		want, got string
		kept      bool
	}{
		{"it's\n\n  b\n", "it’s\n\n  b", true},
		{"a 1\nb", "a 1b", false},
		{"a\n\nb", "a\nb", false},
		{"a\n  b", "a\nb", false},
		{"new", "new and old", false},
		{"", "old", false},
	} {
		if got := KeptLines(c.want, c.got); got != c.kept {
			t.Errorf("given %q, an editor reads %q: kept = %v", c.want, c.got, got)
		}
	}
}

func TestTakenParts(t *testing.T) {
	for _, c := range []struct {
		want, got string
		parts     []string
	}{
		{"src/lib/a.py", "a.py", []string{"src", "lib"}},
		{"dark red, blue", "blue", []string{"dark red"}},
		{"one two ", "", []string{"one", "two"}},
		{"5550199", "9", nil},
		{"Ada Lovelace", "", nil},
		{"a,b", "c", nil},
	} {
		if got := TakenParts(c.want, c.got); !slices.Equal(got, c.parts) {
			t.Errorf("given %q, a field reads %q: taken parts = %q", c.want, c.got, got)
		}
	}
}

func TestShowsTyped(t *testing.T) {
	for _, c := range []struct {
		text, drawn   string
		partial, want bool
	}{
		{"  a\nb", "old\n  a\nb", false, true},
		{"  a\nb", "  a\n  b", false, false},
		{"\ta", "    a", false, true},
		{"a\nb\nc", "b\nc\nold", true, true},
		{"a\nb\nc", "b\nc", false, false},
		{"a\n b\nc", " b\n c", true, false},
	} {
		if got := ShowsTyped(c.text, c.drawn, c.partial); got != c.want {
			t.Errorf("ShowsTyped(%q, %q, %v) = %v", c.text, c.drawn, c.partial, got)
		}
	}
}

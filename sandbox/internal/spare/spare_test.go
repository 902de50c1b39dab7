package spare

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chromedp/cdproto/target"

	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/cdp/cdptest"
)

// newPool returns a pool whose browser numbers its contexts from 1, and gives each spare a page.
func newPool(t *testing.T, keepsSpare bool) (*cdptest.Browser, *Pool) {
	var pool *Pool
	b, conn := cdptest.Connect(t, func(event cdp.Event) {
		var attached target.EventAttachedToTarget
		if err := cdp.Unmarshal(event.Params, &attached); err != nil || !pool.Keep(attached) {
			t.Errorf("the spare's page wasn't kept: %v", err)
		}
	})
	pool = NewPool(conn, target.CreateBrowserContextParams{}, keepsSpare)
	count := 0
	b.Handle("Target.createBrowserContext", func(c cdptest.Command) {
		count++
		b.Reply(c, fmt.Sprintf(`{"browserContextId":"%d"}`, count))
	})
	b.Handle("Target.createTarget", func(c cdptest.Command) {
		b.Emit("", "Target.attachedToTarget", fmt.Sprintf(`{"sessionId":"S","targetInfo":{"type":"page","browserContextId":"%d"}}`, count))
		b.Reply(c, "{}")
	})
	return b, pool
}

// take takes contexts, with time for a refill after each, and lists them with a + for each that has a page.
func take(t *testing.T, pool *Pool, n int) (taken string) {
	for range n {
		next, err := pool.Take(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if taken += string(next.ID); next.Page != nil {
			taken += "+"
		}
		time.Sleep(refillDelay)
		synctest.Wait()
	}
	return taken
}

func TestEachContextIsGivenOutOnce(t *testing.T) {
	for keepsSpare, want := range map[bool]string{true: "123+4+", false: "1234"} {
		synctest.Test(t, func(t *testing.T) {
			_, pool := newPool(t, keepsSpare)
			if got := take(t, pool, 4); got != want {
				t.Errorf("keepsSpare %v: took %s, want %s", keepsSpare, got, want)
			}
		})
	}
}

func TestASpareThatDoesNotAnswerIsReplaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, pool := newPool(t, true)
		b.Handle("Page.getFrameTree", func(cdptest.Command) {})
		if got, disposed := take(t, pool, 3), b.Fields("Target.disposeBrowserContext", "browserContextId"); got != "124" || disposed != "3" {
			t.Errorf("took %s, and disposed of %s", got, disposed)
		}
	})
}

func TestAContextThatArrivesTooLateIsDisposedOf(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, pool := newPool(t, false)
		b.Handle("Target.createBrowserContext", func(cdptest.Command) {})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := pool.Take(ctx); err == nil {
			t.Fatal("Take didn't end with its context")
		}
		b.Reply(b.Received("Target.createBrowserContext")[0], `{"browserContextId":"late"}`)
		synctest.Wait()
		if disposed := b.Fields("Target.disposeBrowserContext", "browserContextId"); disposed != "late" {
			t.Errorf("disposed of %q", disposed)
		}
	})
}

import asyncio
import threading

from support.serving import eventually

from unghost.server import threads


def test_calls_never_wait_for_each_other_while_idle_threads_end(monkeypatch):
    monkeypatch.setattr(threads, "_SECONDS_IDLE", 0.001)
    pool = threads.Threads()
    together = threading.Barrier(8, timeout=30)

    def meet():
        together.wait()
        return threading.current_thread()

    async def rounds():
        used = []
        for _ in range(30):
            used += await asyncio.gather(*(pool.run(meet) for _ in range(8)))
            await asyncio.sleep(0.001)
        return used

    used = asyncio.run(rounds())
    assert len(used) == 30 * 8
    eventually(lambda: not any(thread.is_alive() for thread in used))

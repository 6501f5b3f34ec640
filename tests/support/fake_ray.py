"""A stand-in for the parts of Ray that unghost uses. Everything runs in this process, and no socket is opened."""

import copy
from importlib.machinery import ModuleSpec
from types import SimpleNamespace


class RayError(Exception):
    pass


class WorkerDied(BaseException):
    """Raised by a model to kill the worker that runs it."""


class Actor:
    """Is built anew, and repeats the call, each time that it dies."""

    def __init__(self, build, options):
        self.options = options
        self.calls = 0
        self.restarts = 0
        self.is_killed = False
        self.sample = SimpleNamespace(remote=lambda requests: lambda: self._run(requests))
        self._build = build
        self._instance = build()

    def _run(self, requests):
        self.calls += 1
        for _ in range(1 + self.options["max_task_retries"]):
            try:
                return copy.deepcopy(self._instance.sample(requests))
            except WorkerDied:
                if self.restarts == self.options["max_restarts"]:
                    break
                self.restarts += 1
                self._instance = self._build()
        raise RayError("The actor died unexpectedly before finishing this task.")


class FakeRay:
    """A reference is a function that does the work. The one made last is ready first."""

    __spec__ = ModuleSpec("ray", None)
    exceptions = SimpleNamespace(RayError=RayError)

    def __init__(self):
        self.resources = {"CPU": 2.0}
        self.addresses = []
        self.actors = []
        self.is_connected = False

    def is_initialized(self):
        return self.is_connected

    def init(self, address, **_):
        self.addresses.append(address)
        self.is_connected = True

    def shutdown(self):
        self.is_connected = False

    def cluster_resources(self):
        return self.resources

    def remote(self, **options):
        def start(kind, arguments):
            self.actors.append(Actor(lambda: kind(*arguments), options))
            return self.actors[-1]

        return lambda kind: SimpleNamespace(remote=lambda *arguments: start(kind, arguments))

    def wait(self, references):
        return references[-1:], references[:-1]

    def get(self, reference):
        return reference()

    def kill(self, actor):
        actor.is_killed = True

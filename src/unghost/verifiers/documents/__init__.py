"""The user's documents as a verifier: retrieve passages, read the answer from them, and compare."""

from unghost.verifiers.documents.verifier import open_documents

__all__ = ["open_documents"]

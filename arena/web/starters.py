"""The starter bots as zip files, at /starters/LANGUAGE.zip."""

import io
import zipfile
from functools import cache

from starlette.responses import Response

from arena.common.errors import NotFound
from arena.workshop.starters import Language, project_files


def starter_response(name: str) -> Response:
    """Return the download of the starter in the language with this name, or raise NotFound."""
    if name not in list(Language):
        raise NotFound(f"The starters are {', '.join(f'`{each}.zip`' for each in Language)}.")
    headers = {"content-disposition": f'attachment; filename="{name}-bot.zip"'}
    return Response(_zipped(Language(name)), headers=headers, media_type="application/zip")


@cache
def _zipped(language: Language) -> bytes:
    """Return a zip with one folder, which holds what `arena bot new` writes."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path, source in sorted(project_files(language).items()):
            archive.write(source, f"{language}-bot/{path.as_posix()}")
    return data.getvalue()

"""GeoJSON, and columns that hold a line's coordinates as JSON. Longitude comes first."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from privmi._core.checks import Ints
from privmi._core.column_names import role_of
from privmi._core.tracks import expand
from privmi.readers._json import items_of, object_in, parse_json, text_of
from privmi.readers._numbers import ungrouped
from privmi.readers._sheet import Sheet, from_records, unused_name
from privmi.readers._source import Source, quote

Record = dict[str, str]

_TIME_LISTS = ("coordtimes", "times", "timestamps", "time", "timestamp")
_LINES = ("LineString", "MultiLineString", "MultiPoint")
_COORDINATES = ("lon", "lat", "ele", "fourth_coordinate")


def _position(values: Any) -> Record:
    """Name the coordinates of one GeoJSON position."""
    position = {"lat": "", "lon": ""}
    values = values if isinstance(values, list) else [values]
    for name, value in zip(_COORDINATES, values, strict=False):
        position[name] = text_of(value)
    return position


def _joined(properties: Record, own_fields: Record) -> Record:
    """Put a feature's properties beside the reader's own fields, losing neither."""
    record = {}
    for name, cell in properties.items():
        if name in own_fields:
            name = unused_name(name, [*properties, *own_fields])
        record[name] = cell
    record |= own_fields
    # A fourth coordinate may measure anything, so it is the time only if none is stated.
    if "fourth_coordinate" in record:
        stated = [name for name, cell in record.items() if cell and role_of(name) == "time"]
        if not stated:
            record["time"] = record.pop("fourth_coordinate")
    return record


def _geometries(geometry: Any) -> Iterator[dict[str, Any]]:
    """Yield a geometry, or else each one that a collection holds."""
    if not isinstance(geometry, dict):
        yield {"type": "Point"}  # a feature with no place: counted as a fix without one
    elif geometry.get("type") == "GeometryCollection":
        for part in items_of(geometry.get("geometries")):
            yield from _geometries(part)
    else:
        yield geometry


def _times_of_line(properties: dict[str, Any]) -> list[Any]:
    """Find a line's list of times, and join the lists of its segments."""
    properties = properties | object_in(properties, "coordinateProperties")
    lists = {key.lower(): v for key, v in properties.items() if isinstance(v, list)}
    segments = next((lists[key] for key in _TIME_LISTS if key in lists), [])
    times = []
    for segment in segments:
        times += segment if isinstance(segment, list) else [segment]
    return times


def _line(
    source: Source, geometry: dict[str, Any], properties: dict[str, Any], number: int
) -> list[Record]:
    """Give a line's positions their times, and the properties that they share."""
    segments = items_of(geometry.get("coordinates"))
    if geometry["type"] != "MultiLineString":
        segments = [segments]
    points = []
    for segment, positions in enumerate(segments, 1):
        for values in items_of(positions):
            points.append(_position(values) | {"segment": str(segment)})

    times = _times_of_line(properties)
    if times and len(times) != len(points):
        raise source.error(
            f"{len(points)} position(s) but {len(times)} time(s). Give one time for each.",
            f"feature {number}",
        )
    for point, time in zip(points, times or [""] * len(points), strict=True):
        point["time"] = text_of(time)

    shared = {}
    for name, value in properties.items():
        if role_of(name) in ("time", "date"):  # a whole line's time is not its fixes'
            name = f"feature_{name}"
        if not isinstance(value, list | dict):
            shared[name] = text_of(value)
    if "trip" not in map(role_of, shared):
        shared["trip"] = str(number)
    return [_joined(shared, point) for point in points]


def _features(source: Source, document: Any) -> list[Any]:
    """List the features of a GeoJSON document, which must be in WGS 84."""
    if not isinstance(document, dict) or "type" not in document:
        raise source.error(
            "the JSON has no 'type', so it is not GeoJSON, and it is no Google "
            "Timeline export either. Export one of those."
        )
    crs = text_of(document.get("crs"))
    if crs and not re.search(r"CRS:?84|\b(4326|4979)\b", crs, re.IGNORECASE):
        raise source.error(f"its crs is {quote(crs)}. Export it in WGS 84 (EPSG:4326).")
    if document["type"] == "FeatureCollection":
        features = document.get("features")
        if not isinstance(features, list) or not features:
            raise source.error("the FeatureCollection holds no features.")
        return features
    return [document if document["type"] == "Feature" else {"geometry": document}]


def _drop_copied_coordinates(sheet: Sheet) -> None:
    """Drop properties that only repeat the geometry, as many programs write them."""
    for name in _COORDINATES:
        copy = f"{name}_in_file"
        if copy in sheet.columns and name in sheet.columns:
            same = ungrouped(sheet.columns[copy]) == ungrouped(sheet.columns[name])
            if (same | (sheet.columns[copy] == "")).all():
                del sheet.columns[copy]


def read_geojson(source: Source, document: Any) -> Sheet:
    """Read lines as trips. Points count as fixes only in a file that has no lines."""
    records: list[Record] = []
    numbers: list[int] = []
    excluded: list[str] = []
    for number, feature in enumerate(_features(source, document), 1):
        feature = object_in(feature)
        properties = object_in(feature, "properties")
        if feature.get("id") is not None:
            properties = properties | {unused_name("feature_id", properties): feature["id"]}
        for geometry in _geometries(feature.get("geometry")):
            if geometry.get("type") in _LINES:
                points = _line(source, geometry, properties, number)
                reason = ""
            elif geometry.get("type") == "Point":
                cells = {name: text_of(value) for name, value in properties.items()}
                points = [_joined(cells, _position(geometry.get("coordinates")))]
                reason = "waypoint"
            else:
                points = [_position(None)]
                reason = "not a point or line"
            records += points
            numbers += [number] * len(points)
            excluded += [reason] * len(points)
    sheet = from_records(source, records, numbers, "feature")
    sheet.excluded = np.array(excluded, dtype=object)
    if "" not in excluded:
        sheet.excluded[sheet.excluded == "waypoint"] = ""
    _drop_copied_coordinates(sheet)
    return sheet


def expand_polylines(sheet: Sheet, column: str, max_depth: int) -> tuple[Sheet, Ints]:
    """Give each point of each row's polyline a row; also return its step along the line."""
    points = []
    counts = []
    for row, cell in enumerate(sheet.columns.pop(column)):
        line = parse_json(sheet.source, cell or "[]", max_depth, sheet.cite(column, row))
        points += [_position(values) for values in items_of(line)]
        counts.append(len(items_of(line)))
    rows, steps = expand(np.array(counts))
    if "trip" not in map(role_of, sheet.columns):
        sheet.columns["trip"] = np.arange(1, len(counts) + 1).astype(str).astype(object)
    sheet = sheet.take(rows)
    for name in ("lat", "lon"):
        sheet.columns[name] = np.array([point[name] for point in points], dtype=object)
    return sheet, steps

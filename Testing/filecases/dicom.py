"""Simulated DICOM series."""

import io

import numpy as np
import PIL.Image
from pydicom import Dataset, FileMetaDataset
from pydicom.encaps import encapsulate
from pydicom.uid import (
    CTImageStorage,
    EnhancedCTImageStorage,
    ExplicitVRLittleEndian,
    JPEG2000Lossless,
    RLELossless,
    generate_uid,
)

SYNTAXES = ["plain", "rle", "jpeg2000"]
PATIENT = {"PatientName": "Müller^Erika", "PatientID": "P-4711", "PatientBirthDate": "19480229"}


def dataset(pixels, *, study="a", number=1, **tags):
    data = Dataset()
    data.file_meta = FileMetaDataset()
    data.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    data.SpecificCharacterSet = "ISO_IR 192"
    data.SOPClassUID = CTImageStorage
    data.StudyInstanceUID = generate_uid(entropy_srcs=[study])
    data.SeriesInstanceUID = generate_uid(entropy_srcs=[study, str(number)])
    data.set_pixel_data(np.asarray(pixels, np.int16), "MONOCHROME2", 16)
    usual = {
        "Modality": "CT",
        "SeriesNumber": number,
        "KVP": 120,
        "ImageType": ["ORIGINAL", "PRIMARY", "AXIAL"],
        "ImageOrientationPatient": [1, 0, 0, 0, 1, 0],
        "PixelSpacing": [0.5, 0.75],
        "SliceThickness": 5,
        "RescaleSlope": 1,
        "RescaleIntercept": -1024,
    }
    data.update(usual | PATIENT | tags)
    return data


def compress(data, syntax):
    if syntax == "rle":
        data.compress(RLELossless)
    elif syntax == "jpeg2000":
        stream = io.BytesIO()
        PIL.Image.fromarray(data.pixel_array.astype(np.uint16)).save(
            stream, "JPEG2000", no_jp2=True
        )
        data.PixelData, data.PixelRepresentation = encapsulate([stream.getvalue()]), 0
        data.file_meta.TransferSyntaxUID = JPEG2000Lossless


def group(**sequences):
    """A functional group of an enhanced file, with one item in each sequence."""
    made = Dataset()
    for name, tags in sequences.items():
        setattr(made, name, [Dataset()])
        made[name][0].update(tags)
    return made


def write_enhanced(path, hu, *, kvp):
    """One Enhanced CT file, whose geometry, scale and kVp stand only in its functional groups."""
    data = dataset(hu + 1024, SOPClassUID=EnhancedCTImageStorage, InstanceNumber=1)
    del data.KVP, data.PixelSpacing, data.ImageOrientationPatient, data.SliceThickness
    del data.RescaleSlope, data.RescaleIntercept
    scale = {"RescaleSlope": 1, "RescaleIntercept": -1024, "RescaleType": "HU"}
    data.SharedFunctionalGroupsSequence = [
        group(
            PixelMeasuresSequence={"PixelSpacing": [0.5, 0.75], "SliceThickness": 2},
            PlaneOrientationSequence={"ImageOrientationPatient": [1, 0, 0, 0, 1, 0]},
            PixelValueTransformationSequence=scale,
            CTXRayDetailsSequence={"KVP": kvp},
        )
    ]
    data.PerFrameFunctionalGroupsSequence = [
        group(PlanePositionSequence={"ImagePositionPatient": [0, 0, 2 * z]}) for z in range(len(hu))
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    data.save_as(path, enforce_file_format=True)


def write_series(folder, hu, *, step=(0, 0, 2), each=lambda index, data: None, **tags):
    """Write `hu` under names that do not sort in slice order, and give the files in that order."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for index, plane in enumerate(hu):
        position = [round(index * along, 4) for along in step]
        data = dataset(plane + 1024, ImagePositionPatient=position, **tags)
        each(index, data)
        name = f"{tags.get('study', 'a')}{data.SeriesNumber}_{index * 37 % 1009}"
        paths.append(folder / name)
        data.save_as(paths[-1], enforce_file_format=True)
    return paths

"""Everything that the panel does, as blocking calls for the console."""

from slicer.ScriptedLoadableModule import ScriptedLoadableModuleLogic

from bonequant_slicer.tasks import blocking
from BoneTextureLib.actions import (
    batches,
    calibrating,
    classifying,
    femur,
    loading,
    mapping,
    measuring,
    reporting,
    tables,
    training,
)


class BoneTextureAnalysisLogic(ScriptedLoadableModuleLogic):
    """Each call waits, takes `progress=`, and raises `BoneQuantError` on bad input.

    from BoneTextureAnalysis import BoneTextureAnalysisLogic
    logic = BoneTextureAnalysisLogic()
    table = logic.measure(volumeNode, segmentationNode, protocol="foot-ct")
    result = logic.classify(table, model="foot-thresholds")
    """

    load_scan = staticmethod(blocking(loading.load_scan))
    load_regions = staticmethod(blocking(loading.load_regions))

    measure = staticmethod(blocking(measuring.measure))
    update = staticmethod(blocking(measuring.update))
    femur_geometry = staticmethod(blocking(femur.femur_geometry))
    calibrate_phantom = staticmethod(blocking(calibrating.calibrate_phantom))
    calibrate_tissues = staticmethod(blocking(calibrating.calibrate_tissues))
    save_table = staticmethod(blocking(tables.save_table))

    estimate_map = staticmethod(blocking(mapping.estimate_map))
    texture_map = staticmethod(blocking(mapping.texture_map))

    describe_model = staticmethod(blocking(classifying.describe_model))
    classify = staticmethod(blocking(classifying.classify))
    classify_scan = staticmethod(blocking(classifying.classify_scan))

    plan_columns = staticmethod(blocking(training.plan_columns))
    preview_training = staticmethod(blocking(training.preview_training))
    train = staticmethod(blocking(training.train))
    plot_model = staticmethod(blocking(training.plot_model))
    study_statistics = staticmethod(blocking(reporting.study_statistics))

    plan_batch = staticmethod(blocking(batches.plan_batch))
    run_batch = staticmethod(blocking(batches.run_batch))
    batch_cases = staticmethod(blocking(batches.batch_cases))
    open_case = staticmethod(blocking(batches.open_case))
    review_case = staticmethod(blocking(batches.review_case))
    save_correction = staticmethod(blocking(batches.save_correction))

    case_report = staticmethod(blocking(reporting.case_report))
    batch_report = staticmethod(blocking(reporting.batch_report))
    model_report = staticmethod(blocking(reporting.model_report))

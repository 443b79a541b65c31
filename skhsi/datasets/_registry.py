"""Each public file's SHA-256, and then its addresses in the order of trying."""

FILES: dict[str, tuple[str, ...]] = {
    "cuprite/Cuprite12_groundTruth.mat": (
        "011be17bb753b7d608745d5130fbb1bf326a6cb984421207ef72091fc7a33503",
        "https://raw.githubusercontent.com/EASPORTS14/Hyperspectral-unmixing/064bc2a97881b4bb3df61407e3c8999dd50f0924/Cuprite12_groundTruth.mat",
    ),
    "cuprite/Rcuprite50x90x188.mat": (
        "755772e67f6dd58d5bbcb650007f8e22198b46b27c7afcfe74f84b1d8abfc73a",
        "https://raw.githubusercontent.com/LinaZhuang/NMF-QMV_demo/571b93010acc6fbd10aff3f3fe07b1172f2eeb09/Rcuprite50x90x188.mat",
    ),
    "dc1/EE.mat": (
        "0313c9f25f2c699d16aebfa2e9c2dad9c7f4c1122bc3036aaf215fc010c3ef4b",
        "https://raw.githubusercontent.com/BehnoodRasti/SUnCNN/1c35015ffa204b6795d03fef239f187e1aede09a/Data/DC1/EE.mat",
    ),
    "dc1/XT.mat": (
        "2ae49874b71aa3166643e73bac44c789eb57c9cbc9958b4a9cf24198ea9484aa",
        "https://raw.githubusercontent.com/BehnoodRasti/SUnCNN/1c35015ffa204b6795d03fef239f187e1aede09a/Data/DC1/XT.mat",
    ),
    "dc1/Y_clean.mat": (
        "c28230d26616a0b0e2f9934d2efa18266033a1c807f1e7a89f6237db9758dcaa",
        "https://raw.githubusercontent.com/BehnoodRasti/SUnCNN/1c35015ffa204b6795d03fef239f187e1aede09a/Data/DC1/Y_clean.mat",
    ),
    "indian_pines/Indian_pines_corrected.npy": (
        "8f038e4d81569e38ebfc72a15c9984c150de42580ab260be10a13442e912e451",
        "https://raw.githubusercontent.com/tensorly/tensorly/acc439e9f9662c2b10ccdb53e5e88a0a40090525/tensorly/datasets/data/Indian_pines_corrected.npy",
    ),
    "indian_pines/Indian_pines_gt.npy": (
        "44610d21625b311b05b8e0c4ba9a6cc755c2fbb9df48e4d89419024aa6ad3f9d",
        "https://raw.githubusercontent.com/tensorly/tensorly/acc439e9f9662c2b10ccdb53e5e88a0a40090525/tensorly/datasets/data/Indian_pines_gt.npy",
    ),
    "indian_pines/indianpines_disjoint_dset.mat": (
        "430c37ce56a160d410378aa136e5e696e2436e2fe03e275f306c3502f622e77b",
        "https://raw.githubusercontent.com/mhaut/HSI-datasets/29efb503bdde94f620ba3873d3a56039fef18257/Classification/indianpines_disjoint_dset.mat",
    ),
    "jasper_ridge/end4.mat": (
        "92f5697b43705802b904fd13ba99b6ce65a3d203682864abc3fbec922beec374",
        "https://raw.githubusercontent.com/gaetanosettembre/data_unmixing/29774c39f00d385b1d7898a8b1f26b3710aa036b/Datasets/Jasper/Jasper_GT.mat",
    ),
    "jasper_ridge/jasperRidge2_R198.mat": (
        "0e4118a6452f6044978a8ca3762fb0f791115467904936d463c4e111e56e682e",
        "https://raw.githubusercontent.com/ricardoborsoi/MUA_SparseUnmixing/089f5d61162807a5304759e293b132ed9d0d6ab4/real_data/jasperRidge2_R198.mat",
    ),
    "jasper_ridge/spectral_library_jasperRidge.mat": (
        "a58296ea60ec7f5e80fd59300a4a4d1287adf4075092d0d731d909ca21cc3bd7",
        "https://raw.githubusercontent.com/ricardoborsoi/MUA_SparseUnmixing/089f5d61162807a5304759e293b132ed9d0d6ab4/real_data/spectral_library_jasperRidge.mat",
    ),
    "no_pure_pixels/A_true.mat": (
        "7226e98279222ce8b55b08759cce5aa4e521bf2f5fc12ff9174fcdef60d797b4",
        "https://raw.githubusercontent.com/BehnoodRasti/MiSiCNet/1bc6afc1b0d4dece712825a19ffe67655509ca0b/HS%20Data/Sim1/A_true.mat",
    ),
    "no_pure_pixels/E.mat": (
        "7575ea437eddc913c12d83b1e923e577fa548cda5c5c3adc753e280fad4db07b",
        "https://raw.githubusercontent.com/BehnoodRasti/MiSiCNet/1bc6afc1b0d4dece712825a19ffe67655509ca0b/HS%20Data/Sim1/E.mat",
    ),
    "no_pure_pixels/Y_clean.mat": (
        "a7865df05668f9c8bf791f780c3b57415591c618bac63ec6ef5c88067981d7ee",
        "https://raw.githubusercontent.com/BehnoodRasti/MiSiCNet/1bc6afc1b0d4dece712825a19ffe67655509ca0b/HS%20Data/Sim1/Y_clean.mat",
    ),
    "pavia_university/PaviaU.mat": (
        "28447fa87f7a5797845e9a189c0da85e23b1d06a4ba7361e5ff44efbf834d2fb",
        "https://www.ehu.eus/ccwintco/uploads/e/ee/PaviaU.mat",
        "https://github.com/gokriznastic/HybridSN/raw/master/data/PaviaU.mat",
    ),
    "pavia_university/PaviaU_gt.mat": (
        "23f6a426928f9b32984adffe659e29f554f9fb6c93b5a107528d308d5087a829",
        "https://www.ehu.eus/ccwintco/uploads/5/50/PaviaU_gt.mat",
        "https://github.com/gokriznastic/HybridSN/raw/master/data/PaviaU_gt.mat",
    ),
    "salinas/Salinas_corrected.mat": (
        "5ec1c0d22f56d18ecd336f8e35735863c0f160682e04e0c18ef3f89a3334d87d",
        "https://www.ehu.eus/ccwintco/uploads/a/a3/Salinas_corrected.mat",
        "https://github.com/gokriznastic/HybridSN/raw/master/data/Salinas_corrected.mat",
    ),
    "salinas/Salinas_gt.mat": (
        "ecfab4d31ef5553f097943235d8ea502038eb4a2067b2ad10b33e37c949955e2",
        "https://www.ehu.eus/ccwintco/uploads/f/fa/Salinas_gt.mat",
        "https://github.com/gokriznastic/HybridSN/raw/master/data/Salinas_gt.mat",
    ),
    "salinas_a/SalinasA_corrected.mat": (
        "d75684ed3ab71a1024cee0f9db9061f50a3523a92ff5edfbbb1eed976b9f1721",
        "https://raw.githubusercontent.com/AngryCai/GraphConvSC/00d051f835dcf6d66c6c099a1c91c62ff76fa78c/HSI_Datasets/SalinasA_corrected.mat",
    ),
    "salinas_a/SalinasA_gt.mat": (
        "17814c1d3296c0e29b27f320f2c4174d2a68adb87e376abe78f02923e2c2e454",
        "https://raw.githubusercontent.com/AngryCai/GraphConvSC/00d051f835dcf6d66c6c099a1c91c62ff76fa78c/HSI_Datasets/SalinasA_gt.mat",
    ),
    "samson/end3.mat": (
        "ce768182ce5292390180f827ff5769112cf3d299f4e64ab43e950a310b7ec9fa",
        "https://raw.githubusercontent.com/vleplat/Tubal_TT/108f92cd4d4951b606d97a94f847ad0f70835417/DataSets/Samson/GroundTruth/end3.mat",
    ),
    "samson/samson_1.mat": (
        "1ebacaf7cd32bfc31c0ee3fd56c63a7f29a434893a8b45705fb59cd8a0c8beb6",
        "https://raw.githubusercontent.com/ricardoborsoi/MUA_SparseUnmixing/089f5d61162807a5304759e293b132ed9d0d6ab4/real_data/samson_1.mat",
    ),
    "samson/spectral_library_samson.mat": (
        "110763949940e1027d591e7e43e7deaf880340dd66ee3a62ffdfa03bc2f3ae67",
        "https://raw.githubusercontent.com/ricardoborsoi/MUA_SparseUnmixing/089f5d61162807a5304759e293b132ed9d0d6ab4/real_data/spectral_library_samson.mat",
    ),
    "usgs/USGS_1995_Library.mat": (
        "fe2be84e4da2abf6ab00091b36f30a1a8dd247d18a78146f61235c8b5229da63",
        "https://raw.githubusercontent.com/ricardoborsoi/MUA_SparseUnmixing/089f5d61162807a5304759e293b132ed9d0d6ab4/USGS_1995_Library.mat",
    ),
}

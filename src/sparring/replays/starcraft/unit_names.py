"""What a unit is for, by the name that it is born with. Unlike ability numbers, names hold from build to build."""

# A selection is as its highest member: workers who march with an army take army orders.
UNKNOWN, LARVA, BUILDING, WORKER, SOLDIER = range(5)

_WORKERS = "SCV Probe Drone"
_BUILDINGS = """
    CommandCenter OrbitalCommand PlanetaryFortress SupplyDepot Refinery RefineryRich Barracks EngineeringBay Bunker
    MissileTurret SensorTower Factory GhostAcademy Armory Starport FusionCore TechLab Reactor BarracksTechLab
    BarracksReactor FactoryTechLab FactoryReactor StarportTechLab StarportReactor
    Nexus Pylon Assimilator AssimilatorRich Gateway WarpGate Forge CyberneticsCore PhotonCannon ShieldBattery
    RoboticsFacility RoboticsBay Stargate FleetBeacon TwilightCouncil TemplarArchive DarkShrine
    Hatchery Lair Hive Extractor ExtractorRich SpawningPool EvolutionChamber RoachWarren BanelingNest SpineCrawler
    SporeCrawler HydraliskDen LurkerDenMP InfestationPit Spire GreaterSpire NydusNetwork NydusCanal UltraliskCavern
"""
ROLES = (
    dict.fromkeys(_WORKERS.split(), WORKER)
    | dict.fromkeys(_BUILDINGS.split(), BUILDING)
    | dict.fromkeys(["CreepTumor", "CreepTumorQueen", "CreepTumorBurrowed"], BUILDING)
    | {"MULE": WORKER, "Larva": LARVA, "Egg": LARVA}
)
# These come and go all the time, so their deaths are no sign of a fight.
FREE_UNITS = """
    Larva Egg MULE CreepTumor CreepTumorQueen CreepTumorBurrowed Broodling BroodlingEscort LocustMP LocustMPFlying
    LocustMPPrecursor Interceptor AdeptPhaseShift DisruptorPhased KD8Charge ForceField AutoTurret PointDefenseDrone
    InfestedTerransEgg InfestorTerran Changeling ChangelingMarine ChangelingMarineShield ChangelingZealot
    ChangelingZergling ChangelingZerglingWings
""".split()  # noqa: SIM905
RACES = {"SCV": "Terran", "Probe": "Protoss", "Drone": "Zerg"}
